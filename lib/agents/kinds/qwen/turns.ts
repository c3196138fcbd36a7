import { Timer } from '../../../lifetime/timer';
import type { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { keepFields } from '../../driver/kept';
import { blockedByHook } from '../../driver/receipts';
import { causeOfStatus } from '../../metering';
import { type Hook, timeOf } from './hooks';
import { type TranscriptEvent, withoutAdditions } from './transcript';

// Its spinner moves for as long as a turn runs, the user's Stop hooks included. On a loaded machine it can stall for seconds.
const STILL_SCREEN_MS = 8000;
const LOOK_EVERY_MS = 250;
// StopFailure runs under a Node of its own, which a loaded machine is slow to start.
const FAILURE_FOLLOWS_WITHIN_MS = 6000;
const TRANSCRIPT_LAG_MS = 1000;
// The end of a subagent starts a turn that takes in its result.
const SUBAGENT_RESULT_WITHIN_MS = 10_000;
// Qwen Code gives the reason nowhere but on its screen.
const REASON_FOR_BLOCK = /^.*UserPromptSubmit operation blocked by hook:(.*?)Original prompt:([^\n]*)/s;

type Failure = Pick<Extract<TranscriptEvent, { type: 'error' }>, 'text' | 'status'>;

/**
 * Follows Qwen Code's turns. It says when it has come to rest, and what came before that tells how the turn went:
 *
 *   Stop           it ended well, unless a hook of the user's has sent it back
 *   a key          it was interrupted
 *   nothing        StopFailure is still to come, or a hook has blocked the prompt
 *
 * It does not wait for the hooks that tell of rest or of a failure, so they can arrive in the next turn.
 */
export class Turns {
  private promptId: string | undefined;
  /** By Qwen Code's own clock, as is `overAtMs`. */
  private begunAtMs = 0;
  private overAtMs = 0;
  private outcome: 'stopped' | 'cut short' | null = null;
  /** What the transcript last had from the model in this turn. */
  private lastWord: 'answer' | Failure | null = null;
  /** The prompt that began this turn, until the transcript has it. */
  private unrecorded: string | null = null;
  private subagents = new Set<string | undefined>();
  private readonly stillness: Timer;
  private readonly verdict: Timer;
  private readonly subagentResult: Timer;

  constructor(private readonly core: DriverCore) {
    const { port } = core;
    this.stillness = new Timer(port.scope);
    this.verdict = new Timer(port.scope);
    this.subagentResult = new Timer(port.scope);
    keepFields(port, 'qwen-turns', this, () => ({
      promptId: this.promptId,
      begunAtMs: this.begunAtMs,
      overAtMs: this.overAtMs,
      outcome: this.outcome,
      lastWord: this.lastWord,
      unrecorded: this.unrecorded,
      subagents: this.subagents,
    }));
    const pending = port.keep('qwen-turn-timers', () => ({
      rest: this.stillness.pending || this.verdict.pending,
      subagentResult: this.subagentResult.pending,
    }));
    if (pending?.rest) this.expectRest();
    if (pending?.subagentResult) this.awaitSubagentResult();
  }

  /** Whether the hook or the line is from before this turn. */
  isLate(atMs: number): boolean {
    return atMs <= this.begunAtMs;
  }

  /** True for a new prompt. The same hook comes with the results of tools, and when a Stop hook sends the turn back. */
  prompted(hook: Hook): boolean {
    const { prompt = '', prompt_id: id } = hook;
    const isSameTurn = this.core.turns.running && id === this.promptId && hook.submitted_prompt === undefined;
    const isNew = prompt !== '' && !isSameTurn;
    if (isNew || !this.core.turns.running) this.begin(timeOf(hook), isNew ? prompt : undefined);
    else if (this.outcome === 'stopped') this.outcome = null;
    this.stillness.cancel();
    this.promptId = id;
    return isNew;
  }

  begin(atMs: number, prompt?: string): void {
    this.begunAtMs = atMs;
    this.promptId = undefined;
    this.outcome = this.lastWord = null;
    this.unrecorded = prompt ?? null;
    this.goesOn();
    this.core.turns.start(prompt && withoutAdditions(prompt));
  }

  goesOn(): void {
    this.stillness.cancel();
    this.verdict.cancel();
  }

  stopped(hook: Hook): void {
    const { port, turns } = this.core;
    if (!turns.running) this.begin(timeOf(hook) - 1);
    this.promptId = hook.prompt_id;
    this.overAtMs = timeOf(hook);
    this.outcome = 'stopped';
    port.metered({ type: 'context', size: hook.context_limit });
    turns.say(hook.last_assistant_message);
    this.subagents = new Set(hook.background_tasks.filter(({ status }) => status === 'running').map(({ id }) => id));
    this.countSubagents();
    this.expectRest();
  }

  failed(hook: Hook): void {
    const { error, error_details: text = error ?? 'The turn has failed.' } = hook;
    if (this.isLate(timeOf(hook))) return;
    this.overAtMs = timeOf(hook);
    this.fail({ text, status: error === 'rate_limit' ? 429 : Number(/^\d{3}\b/.exec(text)?.[0]) });
  }

  /** A key has been pressed that interrupts, or every call of the turn has been refused. */
  cutShort(): void {
    if (this.core.turns.running) this.outcome ??= 'cut short';
  }

  rested(atMs: number): void {
    const { turns, hasNoHooks } = this.core;
    this.overAtMs = atMs;
    this.goesOn();
    this.showRetry(null);
    if (!turns.running) return;
    if (this.outcome === 'stopped') turns.endSoon();
    else if (this.outcome === 'cut short') turns.interrupt();
    else this.awaitVerdict(hasNoHooks ? TRANSCRIPT_LAG_MS : FAILURE_FOLLOWS_WITHIN_MS);
  }

  /** In case the hook that tells of it is lost. */
  expectRest(): void {
    if (!this.core.turns.running || this.verdict.pending) return;
    this.stillness.set(STILL_SCREEN_MS, () => !this.core.requests.dialogOpen && this.rested(Date.now()));
  }

  output(): void {
    if (this.stillness.pending) this.expectRest();
  }

  subagentEnded(agent: string | undefined): void {
    if (this.subagents.delete(agent)) this.awaitSubagentResult();
  }

  take(event: TranscriptEvent): void {
    const { turns, receipts, hasNoHooks } = this.core;
    if (event.type === 'prompt') {
      this.unrecorded = null;
      receipts.record(event.text);
      if (event.joins && !receipts.hasUnrecorded && !receipts.awaitsPrompt) turns.stopExpecting();
    } else if (event.type === 'unprompted-turn') {
      const isOver = event.atMs <= this.overAtMs || this.isLate(event.atMs);
      if (!isOver && (!turns.running || this.outcome === 'stopped')) this.begin(event.atMs);
    } else if (event.type === 'response') {
      this.lastWord = event.callsTools ? null : 'answer';
      this.showRetry(null);
      if (hasNoHooks) turns.say(event.text);
    } else if (event.type === 'error') {
      this.lastWord = event;
      const isRetried = event.status === 429 || (event.status ?? 0) >= 500;
      if (isRetried && turns.running && !this.verdict.pending) this.showRetry(`retrying: ${event.text}`);
    }
  }

  private awaitVerdict(withinMs: number): void {
    this.verdict.set(LOOK_EVERY_MS, () => {
      const { turns, hasNoHooks } = this.core;
      if (this.wasBlocked()) return;
      if (withinMs > LOOK_EVERY_MS) return this.awaitVerdict(withinMs - LOOK_EVERY_MS);
      if (this.lastWord !== null && this.lastWord !== 'answer') this.fail(this.lastWord);
      else if (this.lastWord === 'answer' || hasNoHooks) turns.end();
      else turns.interrupt();
    });
  }

  private wasBlocked(): boolean {
    const { port, receipts, turns } = this.core;
    const [, reason, start = ''] = REASON_FOR_BLOCK.exec(port.screenText().replaceAll('█', '')) ?? [];
    // The message may be that of an earlier prompt. Qwen Code masks what looks like a secret in it.
    const [firstWord = ''] = start.trim().split(/\s/);
    if (reason === undefined || !this.unrecorded?.trimStart().startsWith(firstWord)) return false;
    const refusal = blockedByHook(reason.trim());
    receipts.refuse(refusal, this.unrecorded);
    turns.fail(refusal.message);
    return true;
  }

  private fail({ text, status }: Failure): void {
    this.goesOn();
    this.showRetry(null);
    this.core.port.metered({ type: 'failure', cause: causeOfStatus(status), resetsAt: null });
    this.core.turns.fail(text);
  }

  private showRetry(text: string | null): void {
    this.core.port.metered({ type: 'retrying', text });
  }

  private awaitSubagentResult(): void {
    this.subagentResult.set(SUBAGENT_RESULT_WITHIN_MS, () => this.countSubagents());
  }

  private countSubagents(): void {
    this.subagentResult.cancel();
    emit(this.core.port, { type: 'background-changed', tasks: this.subagents.size });
  }
}
