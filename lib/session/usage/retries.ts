import { messageOf } from '../../errors/refusal';
import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import { until } from '../../lifetime/until';
import type { Agent } from '../agent/agent';
import { deliver } from '../agent/delivery';
import { isPending } from '../agent/parts/retry';
import type { AgentEvent } from '../agent/record';
import { launchOnceAwake, READY_PATIENCE_MS } from '../agent/typing';
import type { SessionServices } from '../services';
import { shareAccount } from './account-limits';
import type { Meter } from './meter';

// Timers stand still while a laptop sleeps, so the clock is looked at again this often.
const CHECK_EVERY_MS = 10_000;
// The next agent of the account goes once this one has had a response or has failed again, or after this long.
const PROBE_PATIENCE_MS = 30_000;
// A CLI that said it would resume, and has not so long after the reset, has given that up.
const CLI_RESUMES_WITHIN_MS = 10 * 60_000;

const promptFor = (cause: string): string =>
  `Your last turn was cut short by ${cause === 'overload' ? 'an' : 'a'} ${cause}. Carry on with it.`;

/** Infinity if there is nothing to do. */
function dueMsOf({ record: { retry } }: Agent): number {
  const { limit, retryIsTyped } = retry;
  if (!limit || retryIsTyped) return Infinity;
  const dueMs = Date.parse((limit.cliResumes ? (limit.resetsAt ?? limit.dueAt) : limit.dueAt) ?? '');
  return dueMs + (limit.cliResumes ? CLI_RESUMES_WITHIN_MS : 0) || Infinity;
}

/** Carries on the turns that a limit has ended. The agents of one account go one after another, and their queues wait. */
export class Retries {
  private readonly timer: Timer;
  private readonly meters = new Map<Agent, Meter>();
  /** Those whose retry has yet to show whether the limit is over. */
  private readonly probing = new Set<Agent>();

  constructor(
    private readonly services: SessionServices,
    private readonly save: () => Promise<void>,
    scope: Scope,
  ) {
    this.timer = new Timer(scope);
  }

  watch(agent: Agent, meter: Meter): void {
    this.meters.set(agent, meter);
    agent.scope.defer(() => {
      this.meters.delete(agent);
      this.lookSoon();
    });
    let seen = agent.record.retry;
    agent.scope.defer(
      agent.events.listen((event) => {
        this.releaseQueue(agent, event);
        if (agent.record.retry !== seen || event.type === 'account-seen') this.lookSoon();
        seen = agent.record.retry;
      }),
    );
    this.lookSoon();
  }

  lookSoon(): void {
    this.timer.set(0, () => this.look());
  }

  private get agents(): Agent[] {
    return [...this.meters.keys()];
  }

  private releaseQueue(agent: Agent, event: AgentEvent): void {
    const { queue, retry } = agent.record;
    if (event.type !== 'turn-ended' || event.turn.outcome !== 'finished' || retry.limitedTurn === null) return;
    if (queue.queueHeld && (queue.queueHeldByTurn ?? 0) >= retry.limitedTurn) agent.apply({ type: 'queue-released' });
  }

  private look(): void {
    const { agents } = this;
    for (const agent of agents.toSorted((a, b) => dueMsOf(a) - dueMsOf(b) || 0)) this.startIfDue(agent);
    const limited = agents.filter((agent) => isPending(agent.record.retry) || this.probing.has(agent));
    for (const agent of agents) {
      const isLimited = limited.some((other) => other !== agent && shareAccount(agent, other));
      if (isLimited !== (agent.record.retry.account !== 'free')) agent.apply({ type: 'account-changed', isLimited });
    }
    if (limited.length === 0) return;
    const waitsMs = agents.map((agent) => dueMsOf(agent) - Date.now()).filter((ms) => ms > 0);
    this.timer.setIfIdle(Math.min(CHECK_EVERY_MS, ...waitsMs), () => this.look());
  }

  private startIfDue(agent: Agent): void {
    const { limit } = agent.record.retry;
    const isOff = !this.services.config.retry.enabled;
    if (isOff && limit?.dueAt && !limit.cliResumes)
      return agent.apply({ type: 'retry-cancelled', reason: 'retries are switched off' });
    if (!limit || dueMsOf(agent) > Date.now()) return;
    if (isOff || limit.dueAt === null)
      return agent.apply({ type: 'retry-cancelled', reason: 'its CLI has not resumed' });
    const others = this.agents.filter((other) => other !== agent && shareAccount(agent, other));
    if ([agent, ...others].some((each) => this.probing.has(each))) return;
    // One that has tried since, or knows of a later reset, has found the limit still there.
    const later = others.find(({ record: { retry } }) => {
      const knowsMore = retry.retries > agent.record.retry.retries || retry.limit?.resetsAt;
      return knowsMore && Date.parse(retry.limit?.dueAt ?? '') > Date.now();
    })?.record.retry.limit?.dueAt;
    if (later && !limit.cliResumes) return agent.apply({ type: 'retry-postponed', dueAt: later });
    this.probing.add(agent);
    void this.carryOn(agent)
      .catch((error: unknown) => agent.apply({ type: 'retry-cancelled', reason: messageOf(error) }))
      .finally(() => {
        this.probing.delete(agent);
        this.lookSoon();
      });
  }

  private async carryOn(agent: Agent): Promise<void> {
    const isDue = (): boolean => dueMsOf(agent) <= Date.now();
    if (agent.phase === 'exited') throw new Error('it has exited');
    const isReady = (): true | undefined => !isDue() || launchOnceAwake(agent)?.summary.ready || undefined;
    // A dialog may be open for as long as the user is away, and the retry stays due.
    await until(agent.updated, isReady, AbortSignal.timeout(READY_PATIENCE_MS)).catch((error: unknown) => {
      if (!agent.launch) throw error;
    });
    const wasSent = await agent.typing.run(async () => {
      const { launch } = agent;
      const cause = agent.record.retry.limit?.cause;
      if (!isDue() || !cause || !launch?.summary.ready) return false;
      agent.apply({ type: 'retry-began' });
      const mayType = (): boolean => launch.summary.ready && agent.record.retry.retryIsTyped;
      return deliver(agent, launch, {
        prompt: promptFor(cause),
        queued: false,
        force: false,
        save: this.save,
        mayType,
      });
    });
    if (wasSent) await this.outcomeShows(agent);
  }

  private async outcomeShows(agent: Agent): Promise<void> {
    let hasResponse = false;
    const stopListening = this.meters.get(agent)?.counted.listen(() => (hasResponse = true));
    const isKnown = (): true | undefined =>
      hasResponse || !agent.launch || (agent.atRest && !agent.record.retry.awaitsVerdict) || undefined;
    await until(agent.updated, isKnown, AbortSignal.timeout(PROBE_PATIENCE_MS)).catch(() => false);
    stopListening?.();
    if (agent.record.retry.retryIsTyped && agent.atRest) throw new Error('its prompt began no turn');
  }
}
