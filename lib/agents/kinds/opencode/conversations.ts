import type { DriverPort } from '../../adapter';
import { emit } from '../../driver/emit';
import { keepFields } from '../../driver/kept';
import type { TurnSignals } from '../../driver/turn-signals';

/** How a conversation's turn would count if it stopped now. */
type ExpectedEnd = 'finished' | 'interrupted' | { error: string | null };

/** Makes one turn out of OpenCode's conversations, which it calls sessions: the main one, and one for each subagent. */
export class Conversations {
  private readonly busy = new Map<string, ExpectedEnd>();
  private readonly subagents = new Set<string>();

  constructor(
    private readonly port: DriverPort,
    private readonly turns: TurnSignals,
  ) {
    keepFields(port, 'conversations', this, () => ({ busy: this.busy, subagents: this.subagents }));
  }

  addSubagent(id: string): void {
    this.subagents.add(id);
  }

  isSubagent(id: string): boolean {
    return this.subagents.has(id);
  }

  isBusy(id: string): boolean {
    return this.busy.has(id);
  }

  /** It has begun a step. */
  working(id: string): void {
    const begins = !this.busy.has(id);
    this.busy.set(id, 'finished');
    if (!begins) return;
    if (this.isSubagent(id)) this.countSubagents();
    else this.turns.start();
  }

  expect(id: string, expected: ExpectedEnd): void {
    if (this.busy.has(id)) this.busy.set(id, expected);
  }

  /** This too may follow its stop. */
  aborted(id: string): void {
    if (this.busy.has(id)) this.expect(id, 'interrupted');
    else if (this.port.summary().turnRunning && this.busy.size === 0) this.turns.interrupt();
  }

  /** OpenCode 2 tells the outcome. OpenCode 1 does not, and its error may follow its stop. */
  stopped(id: string, told?: ExpectedEnd): void {
    const outcome = told ?? this.busy.get(id);
    this.busy.delete(id);
    if (this.isSubagent(id)) return this.countSubagents();
    if (outcome === undefined || [...this.busy.keys()].some((other) => !this.isSubagent(other))) return;
    if (told === 'finished') this.turns.end();
    else if (outcome === 'finished') this.turns.endSoon();
    else if (outcome === 'interrupted') this.turns.interrupt();
    else this.turns.fail(outcome.error);
  }

  private countSubagents(): void {
    const tasks = [...this.busy.keys()].filter((id) => this.isSubagent(id)).length;
    emit(this.port, { type: 'background-changed', tasks });
  }
}
