import type { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { keepFields } from '../../driver/kept';
import { blockedByHook, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { LONGEST_STILLNESS_MS, type PaneView } from './pane-view';
import { filesWritten } from './permission';
import { type Call, isResponse, type Message, openCalls, promptOf, SHELL_MODE_NOTE, textOf } from './record';
import { API_ERROR } from './usage';

// Between a turn and a prompt in its own queue, the title says "Ready" for a frame.
const READY_HOLD_MS = 200;
// With no title, a hook of the user's may still be at work after the last response. The CLI's clock then runs on.
const RESTS_AFTER_MS = 2000;
// A title that says "Ready" with nothing in the record to bear it out.
const UNPROVED_AFTER_MS = 3000;

const CANCELLED = /^(?:Request cancelled|User cancelled the request)\./;
const BLOCKED = /^Agent execution blocked: (.*)/s;
const GIVEN_UP =
  /^(?:Agent execution stopped|The session has reached the maximum|Sending this message .* might exceed|A potential loop was)/;

type Outcome = { type: 'ended' | 'interrupted' } | { type: 'failed'; error: string };

/** The record tells how a turn has ended, and the title when. With no title, the CLI's coming to rest does. */
export class Turns {
  /** Those of the last response that have not ended. */
  calls: Call[] = [];
  /** How the turn has ended, unless more follows. */
  private outcome: Outcome | null = null;
  private hasPrompt = false;
  private hasResults = false;
  /** Some interrupts leave nothing in the record. */
  private mayBeInterrupted = false;

  constructor(
    private readonly core: DriverCore,
    private readonly view: PaneView,
  ) {
    keepFields(core.port, 'gemini-turn', this, () => ({
      calls: this.calls,
      outcome: this.outcome,
      hasPrompt: this.hasPrompt,
      hasResults: this.hasResults,
      mayBeInterrupted: this.mayBeInterrupted,
    }));
  }

  get running(): boolean {
    return this.core.turns.running;
  }

  /** The model has been given the results of its last calls. */
  get goesOn(): boolean {
    return this.hasResults && this.outcome?.type !== 'interrupted';
  }

  /** The CLI has left its rest, which comes before the user's hooks have seen the prompt. */
  begin(): void {
    if (this.running) return;
    this.reset();
    if (this.core.receipts.awaitsPrompt) this.core.receipts.notice(PROMPT_HOOKS_TAKE_MS);
    this.core.turns.start();
  }

  allowInterrupt(): void {
    this.mayBeInterrupted = this.running;
  }

  take(message: Message): void {
    const prompt = promptOf(message);
    if (prompt !== null) this.prompted(prompt);
    else if (isResponse(message)) this.responded(message);
    else if (message.type !== 'gemini') this.noted(message.type, textOf(message));
  }

  /** Ends the turn if it is over. Call it only when the record has been read to its end. */
  settle(): void {
    if (!this.running || !this.isOver) return;
    const { turns } = this.core;
    const { outcome } = this;
    this.reset();
    if (outcome?.type === 'ended') turns.end();
    else if (outcome?.type === 'failed') turns.fail(outcome.error);
    else turns.interrupt();
  }

  private get isOver(): boolean {
    const { title, titleAgeMs, stillMs, inBox } = this.view;
    const { outcome, mayBeInterrupted } = this;
    if (title === 'ready' && titleAgeMs >= READY_HOLD_MS && outcome) return true;
    if (!inBox) return false;
    if (title === 'ready') return stillMs >= (mayBeInterrupted ? 2 * READY_HOLD_MS : UNPROVED_AFTER_MS);
    // Another program may have left this title.
    if (title !== null) return stillMs >= LONGEST_STILLNESS_MS && (outcome !== null || !this.hasPrompt);
    if (outcome?.type === 'interrupted' && !this.core.port.summary().turnExpected) return true;
    return stillMs >= (outcome || mayBeInterrupted ? RESTS_AFTER_MS : LONGEST_STILLNESS_MS);
  }

  private reset(): void {
    this.calls = [];
    this.outcome = null;
    this.hasPrompt = this.hasResults = this.mayBeInterrupted = false;
  }

  private prompted(prompt: string): void {
    const { turns, receipts, box } = this.core;
    // An Escape may have come while the prompt was on its way to the record.
    const { mayBeInterrupted } = this;
    const isFirst = !this.hasPrompt;
    // It has gone straight on to a prompt in its own queue.
    if (!isFirst && this.outcome?.type === 'interrupted') turns.cutShort();
    this.reset();
    this.mayBeInterrupted = isFirst && mayBeInterrupted;
    this.hasPrompt = true;
    box.draft.promptTaken();
    turns.start(prompt);
    receipts.record(prompt);
  }

  private responded(message: Message): void {
    const { port, turns } = this.core;
    if (message.toolCalls.length === 0) {
      // Work in the background can begin a turn with no prompt.
      this.begin();
      this.outcome = { type: 'ended' };
      return turns.say(textOf(message));
    }
    this.calls = openCalls(message);
    this.hasResults = false;
    if (this.outcome?.type === 'ended') this.outcome = null;
    const files = this.calls.length === 0 ? filesWritten(message.toolCalls, this.core.spec.cwd) : null;
    if (files) port.wrote(files);
  }

  private noted(type: string, text: string): void {
    const { port, turns } = this.core;
    const [, model] = /^Model set to (\S+)/.exec(text) ?? [];
    const [, reason] = BLOCKED.exec(text) ?? [];
    if (type === 'user') {
      this.hasResults ||= text === '';
      if (text.startsWith(SHELL_MODE_NOTE) && !this.hasPrompt) this.outcome = { type: 'ended' };
    } else if (model) emit(port, { type: 'model-changed', model });
    else if (reason !== undefined) this.blocked(reason);
    else if (CANCELLED.test(text) && this.running) {
      this.outcome = { type: 'interrupted' };
      // It may go straight on to a prompt in its own queue.
      turns.interruptions++;
    } else if (text.startsWith(API_ERROR)) this.outcome = { type: 'failed', error: text };
    else if (GIVEN_UP.test(text) || (type === 'error' && this.calls.length === 0))
      this.outcome ??= { type: 'failed', error: text };
  }

  /** A hook that sends a turn back is noted in the same words, and its reason then follows as a prompt. */
  private blocked(reason: string): void {
    const refusal = blockedByHook(reason);
    this.begin();
    if (!this.hasPrompt) this.core.receipts.refuse(refusal);
    this.outcome = { type: 'failed', error: refusal.message };
  }
}
