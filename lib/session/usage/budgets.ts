import type { Scope } from '../../lifetime/scope';
import { Serial } from '../../lifetime/serial';
import { Timer } from '../../lifetime/timer';
import { budgetProgress, isSpent } from '../../protocol/budget';
import { NOTHING_SPENT, type Spending } from '../../protocol/usage';
import type { UsageLedger } from '../../store/usage-ledger';
import { lastMidnightMs, readLedgers, spentToday } from '../../store/usage-report';
import type { Agent } from '../agent/agent';
import { overDailyBudget } from '../agent/typing';
import type { SessionServices } from '../services';
import type { Meter } from './meter';

// Timers stand still while a laptop sleeps, so midnight is looked for this often.
const CHECK_DAY_EVERY_MS = 60_000;
// Subagents in the background go on through an interrupt. A response that was on its way still comes within this.
const STOP_IF_SPENDING_AFTER_MS = 10_000;
const STOPPED = 'Its subagents kept spending past the budget, so nsq stopped it. Raise the budget, and start it again.';

/** Holds each agent to its own budget, and all of them to the session's for the day. */
export class Budgets {
  private readonly meters = new Map<Agent, Meter>();
  private readonly looks = new Serial();
  private readonly nextDay: Timer;
  private isDaySpent = false;
  /** Those of the agents that were removed, as far as they may have something of today. */
  private removedLedgers: Map<string, UsageLedger> | null = null;
  /** When each that is over its budget was told to stop the turn that it is in. */
  private readonly interruptedAtMs = new Map<Agent, number>();

  constructor(
    private readonly services: SessionServices,
    private readonly scope: Scope,
  ) {
    this.nextDay = new Timer(scope);
  }

  watch(agent: Agent, meter: Meter): void {
    this.meters.set(agent, meter);
    agent.scope.defer(() => {
      this.meters.delete(agent);
      this.interruptedAtMs.delete(agent);
      this.removedLedgers?.set(agent.id, meter.ledger);
    });
    agent.scope.defer(
      agent.events.listen(({ type }) => {
        if (type === 'turn-began' || type === 'turn-ended') this.interruptedAtMs.delete(agent);
        if (type === 'usage-counted' || type === 'turn-began' || type === 'guest-left' || type === 'account-seen')
          void this.look();
      }),
    );
    agent.scope.defer(meter.counted.listen(() => this.stopIfStillSpending(agent)));
    void meter.read().then(() => this.look());
  }

  /** Resolves once each agent is marked as over its budget or not. */
  look(): Promise<void> {
    return this.looks
      .run(async () => {
        const today = await this.spentToday();
        if (this.scope.closed) return;
        const daily = this.services.config.usage.daily_budget.find((budget) => isSpent(budget, today));
        this.isDaySpent = daily !== undefined;
        if (daily) this.nextDay.setIfIdle(CHECK_DAY_EVERY_MS, () => void this.look());
        for (const agent of this.meters.keys()) this.enforce(agent, daily ? budgetProgress(daily, today) : null);
      })
      .catch((error: unknown) => this.services.log(error));
  }

  /** For a prompt that would start a new agent. */
  async refuseIfDayIsSpent(): Promise<void> {
    await this.look();
    if (this.isDaySpent) throw overDailyBudget('No agent was started');
  }

  private async spentToday(): Promise<Spending> {
    const { config, paths } = this.services;
    if (config.usage.daily_budget.length === 0) return NOTHING_SPENT;
    this.removedLedgers ??= await readLedgers(paths, lastMidnightMs());
    const ledgers = new Map(this.removedLedgers);
    for (const [{ id }, { ledger }] of this.meters) ledgers.set(id, ledger);
    return spentToday(ledgers.values());
  }

  private enforce(agent: Agent, dailyProgress: string | null): void {
    const { budget, overBudget } = agent.record.budget;
    const spent = agent.record.usage.usage ?? NOTHING_SPENT;
    const ownProgress = budget && isSpent(budget, spent) ? budgetProgress(budget, spent) : null;
    // A shell whose guest has left takes commands, which cost nothing.
    const progress = agent.cli ? (ownProgress ?? dailyProgress) : null;
    if (progress === null) {
      this.interruptedAtMs.delete(agent);
      return void (overBudget && agent.apply({ type: 'budget-lifted' }));
    }
    const which = ownProgress === null ? 'daily' : 'own';
    const wasAtWork = agent.inTurn || agent.info.queued > 0 || agent.info.retryAt !== null;
    if (which !== overBudget) agent.apply({ type: 'budget-reached', which, progress, wasAtWork });
    if (agent.inTurn && !this.interruptedAtMs.has(agent)) void this.interrupt(agent);
  }

  private async interrupt(agent: Agent): Promise<void> {
    this.interruptedAtMs.set(agent, performance.now());
    try {
      await agent.launch?.driver.interrupt();
    } catch (error) {
      this.services.log(error);
    }
  }

  private stopIfStillSpending(agent: Agent): void {
    const sinceMs = performance.now() - (this.interruptedAtMs.get(agent) ?? Infinity);
    if (sinceMs <= STOP_IF_SPENDING_AFTER_MS || !agent.launch) return;
    this.interruptedAtMs.delete(agent);
    agent.stop().then(
      () => agent.apply({ type: 'budget-enforced', reason: STOPPED }),
      (error: unknown) => this.services.log(error),
    );
  }
}
