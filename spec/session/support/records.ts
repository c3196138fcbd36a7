import {
  type AgentEvent,
  describeRecord,
  readRecord,
  recordAfter,
  savedFormOf,
} from '../../../lib/session/agent/record';
import type { Turn, TurnOutcome } from '../../../lib/status/types';

const NOON = Date.parse('2030-01-01T12:00:00Z');

export function turn(outcome: TurnOutcome | null, fields: Partial<Turn> = {}): Turn {
  const began = new Date(NOON).toISOString();
  return { number: 1, source: 'cli', prompt: null, began, ended: outcome && began, outcome, message: null, ...fields };
}

export const began = (fields?: Partial<Turn>): AgentEvent => ({ type: 'turn-began', turn: turn(null, fields) });
export const ended = (outcome: TurnOutcome, fields?: Partial<Turn>): AgentEvent => ({
  type: 'turn-ended',
  turn: turn(outcome, fields),
});

/** A record with two clocks of its own, and no process. */
export class TestRecord {
  record;
  now = { wallMs: NOON, monotonicMs: 0 };

  constructor(saved: object = {}) {
    this.record = readRecord({ id: 'a1', name: 'api', kind: 'claude', cwd: '/', ...saved });
  }

  get info() {
    return describeRecord(this.record, this.now);
  }

  get saved() {
    return JSON.parse(JSON.stringify(savedFormOf(this.record)));
  }

  after(...events: AgentEvent[]): this {
    for (const event of events) this.record = recordAfter(this.record, event, this.now);
    return this;
  }

  /** That much time passes, and the wall clock may move by another amount. */
  later(ms: number, wallMs = ms): this {
    this.now = { wallMs: this.now.wallMs + wallMs, monotonicMs: this.now.monotonicMs + ms };
    return this;
  }

  /** As the next host reads it. */
  restored(): this {
    this.record = readRecord(this.saved);
    this.now = { ...this.now, monotonicMs: 0 };
    return this.after({ type: 'restored', cutOff: this.record.lastTurn.inTurn });
  }
}
