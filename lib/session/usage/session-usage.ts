import type { Reading } from '../../agents/metering';
import { Scope } from '../../lifetime/scope';
import type { MeteredTurn, TurnInfo } from '../../protocol/turns';
import { NOTHING_SPENT } from '../../protocol/usage';
import { ledgerFile } from '../../store/usage-report';
import type { Agent } from '../agent/agent';
import type { SessionServices } from '../services';
import type { StateSaver } from '../state-saver';
import { AccountLimits } from './account-limits';
import { Budgets } from './budgets';
import { LedgerFile } from './ledger-file';
import { Meter } from './meter';
import { Retries } from './retries';
import { judgeFailures } from './verdict';

/** Gives each agent CLI a meter, and joins that to the limits, the retries and the budgets. */
export class SessionUsage {
  readonly budgets: Budgets;
  private readonly retries: Retries;
  private readonly limits: AccountLimits;
  private readonly meters = new Map<Agent, Meter>();
  /** Outlives the session's, for the last save. */
  private readonly limitsScope = new Scope();

  constructor(
    private readonly services: SessionServices,
    private readonly state: StateSaver,
    scope: Scope,
  ) {
    this.limits = new AccountLimits(services.paths, this.limitsScope);
    this.budgets = new Budgets(services, scope);
    this.retries = new Retries(services, () => state.save(), scope);
  }

  /** A shell gets its meter with its first guest. */
  watch(agent: Agent): void {
    if (agent.record.problem !== null) return;
    if (agent.cli?.can.countsUsage || agent.record.usage.usage) return void this.addMeter(agent);
    const stopListening = agent.events.listen(({ type }) => {
      if (type !== 'guest-typed') return;
      stopListening();
      this.addMeter(agent).begin({ isNewConversation: true });
    });
  }

  configChanged(): void {
    this.retries.lookSoon();
    void this.budgets.look();
  }

  /** Resolves when all that these have spent by now is counted and on disk. */
  async catchUp(agents: readonly Agent[]): Promise<void> {
    await Promise.all(agents.map(async (agent) => this.meters.get(agent)?.catchUp()));
    await Promise.all([this.budgets.look(), this.limits.save()]);
  }

  /** A turn has all that was spent until the next began. */
  async ofTurns(agent: Agent, turns: TurnInfo[]): Promise<MeteredTurn[]> {
    await this.catchUp([agent]);
    const ledger = this.meters.get(agent)?.ledger;
    return turns.map((turn, index) => {
      const untilMs = Date.parse(turns[index + 1]?.began ?? '') || Infinity;
      return {
        ...turn,
        usage: ledger?.usageBetween(Date.parse(turn.began), untilMs) ?? { ...NOTHING_SPENT, context: null },
      };
    });
  }

  async forget(agent: Agent): Promise<void> {
    const meter = this.meters.get(agent);
    this.meters.delete(agent);
    await meter?.close('removed');
  }

  async close(): Promise<void> {
    await Promise.all([...this.meters.values()].map((meter) => meter.close('shut down')));
    await this.limits.save();
    this.limitsScope.close();
  }

  private addMeter(agent: Agent): Meter {
    const file = new LedgerFile(ledgerFile(this.services.paths, agent.id));
    const meter = new Meter(agent, file, (error) => this.services.log(error));
    this.meters.set(agent, meter);
    this.state.follow(file.saver, file.scope);
    agent.scope.defer(meter.heard.listen(({ reading, atMs }) => this.take(agent, reading, atMs)));
    judgeFailures(agent, meter, this.limits, this.services.config);
    this.retries.watch(agent, meter);
    this.budgets.watch(agent, meter);
    return meter;
  }

  private take(agent: Agent, reading: Reading, atMs: number): void {
    const { usage, retry } = agent.record;
    if (reading.type === 'account-limits') this.limits.note(agent, reading.limits, atMs);
    if (reading.type === 'cost-reported' && reading.isReported !== usage.reportsCost) agent.apply(reading);
    if (reading.type === 'provider' && reading.name !== usage.provider)
      agent.apply({ type: 'provider-reported', name: reading.name });
    if (reading.type === 'retrying' && reading.text !== retry.retrying)
      agent.apply({ type: 'retrying-reported', text: reading.text });
  }
}
