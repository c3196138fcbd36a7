import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import { plainLine } from '../../../text/plain';
import type { Settlement } from '../../adapter';
import type { DriverCore } from '../../driver/core';
import { keepFields } from '../../driver/kept';
import { blockedByHook, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { CLOSED_BY_CLI, REFUSED_IN_PANE } from '../../driver/requests';
import { type Event, lastEvent } from './events';
import { hasPastes, withPastes } from './pastes';

const TAKE_BACK_CHECKS_MS = [300, 700, 2000, 5000];
const PROMPT_RETURNS_WITHIN_MS = 700;
// From the keys of an interrupt to the hook of a prompt that has waited.
const GOES_ON_WITHIN_MS = 2000;

/** Follows the conversation's own turns. A hook begins one, and only the record tells how it has ended. */
export class Turns {
  /** By Copilot's clock. The record lags, so the end of the last turn may be read after the next has begun. */
  private beganAtMs = 0;
  /** The prompt of this turn, until the model has begun to answer it. */
  private unanswered: string | null = null;
  private hasCalledTools = false;
  /** The record has the prompt of this turn. */
  private isUnderWay = false;
  private escapedMs = -Infinity;
  private readonly takeBack: Timer;

  constructor(
    private readonly core: DriverCore,
    private readonly closeDialogs: (settlement: Settlement) => void,
    private readonly boxHoldsText: () => boolean,
  ) {
    this.takeBack = new Timer(core.port.scope);
    keepFields(core.port, 'copilot-turns', this, () => ({
      beganAtMs: this.beganAtMs,
      unanswered: this.unanswered,
      hasCalledTools: this.hasCalledTools,
      isUnderWay: this.isUnderWay,
    }));
  }

  prompted(prompt: string, atMs = 0): void {
    const { turns, receipts, box } = this.core;
    // Copilot prompts itself when a shell or a subagent has ended.
    const isTyped = !prompt.startsWith('<system_notification>');
    // The record is slower to tell of the interrupt.
    if (isTyped && turns.running && performance.now() - this.escapedMs < GOES_ON_WITHIN_MS) this.aborted();
    this.escapedMs = -Infinity;
    this.isUnderWay = false;
    this.beganAtMs = atMs;
    this.unanswered = isTyped ? prompt : null;
    if (isTyped) {
      if (receipts.awaits(prompt)) receipts.notice(PROMPT_HOOKS_TAKE_MS);
      box.draft.promptTaken();
    }
    const waits = !isTyped && receipts.hasUnrecorded;
    turns.start(isTyped ? prompt : undefined);
    if (waits) turns.queue();
  }

  follow({ type, timestamp = '', data }: Event): void {
    const { turns, notices, hasNoHooks } = this.core;
    if (type === 'user.message') this.recorded(data.content ?? '');
    if (Date.parse(timestamp) < this.beganAtMs) {
      // It has gone straight on to a prompt that waited.
      if (type === 'abort') turns.interruptions++;
      return;
    }
    this.isUnderWay ||= type === 'user.message';
    const blocks = data.output?.decision === 'block';
    if (type === 'user.message' && !notices.hooksHeard) {
      notices.hooksDue(0);
      turns.start(data.content);
    } else if (type === 'assistant.turn_start' && !turns.running) turns.start();
    else if (type === 'assistant.message') {
      this.unanswered = null;
      this.hasCalledTools = data.toolRequests.length > 0;
      turns.say(data.content);
    } else if (type === 'assistant.turn_end' && hasNoHooks && !this.hasCalledTools) this.end(() => turns.endSoon());
    else if (type === 'hook.end' && data.hookType === 'agentStop' && !blocks) this.end(() => turns.endSoon());
    else if (type === 'hook.end' && data.hookType === 'userPromptSubmitted' && blocks)
      this.blocked(data.output?.reason);
    else if (type === 'session.error') this.erred(data.message ?? null);
    else if (type === 'abort') this.aborted();
  }

  /** Its conversation has been closed. */
  cutOff(): void {
    if (this.core.turns.running) this.end(() => this.core.turns.interrupt());
  }

  /** The keys of an interrupt have been pressed. */
  escaped(): void {
    this.escapedMs = performance.now();
    this.watchForTakeBack();
  }

  /** Two Escapes before the first token put the prompt back in the box, and write the record anew without its turn. */
  watchForTakeBack([waitMs, ...laterMs] = TAKE_BACK_CHECKS_MS): void {
    const { port, turns, box } = this.core;
    const { beganAtMs, unanswered: prompt } = this;
    const path = port.summary().transcript;
    if (waitMs === undefined || prompt === null || path === null || !turns.running || box.draft.present) return;
    const check = async (): Promise<void> => {
      const last = await lastEvent(path, 'user.message');
      if (this.beganAtMs !== beganAtMs || this.unanswered === null || !turns.running) return;
      if (Date.parse(last?.timestamp ?? '') >= beganAtMs || !this.boxHoldsText()) return this.watchForTakeBack(laterMs);
      box.draft.restore(prompt);
      this.end(() => turns.interrupt());
    };
    this.takeBack.set(waitMs, () => void check());
  }

  private recorded(prompt: string): void {
    const { port, receipts } = this.core;
    if (!hasPastes(prompt)) return receipts.record(prompt);
    void withPastes(prompt, port.summary().transcript ?? '').then((typed) => receipts.record(typed));
  }

  /** A prompt that it cannot take during a turn is an error too, and that turn goes on. */
  private erred(message: string | null): void {
    const { turns, receipts } = this.core;
    const isOfPrompt = message?.startsWith('Submission failed') ?? false;
    if (isOfPrompt) receipts.refuseLatest(new Refusal('prompt-rejected', plainLine(`Copilot says: ${message}`, 300)));
    if (turns.running && !(isOfPrompt && this.isUnderWay)) this.end(() => turns.fail(message));
  }

  private aborted(): void {
    // This line may be read just before the record is written anew, and the prompt is then about to be back in the box.
    if (this.takeBack.pending) this.core.box.pause(PROMPT_RETURNS_WITHIN_MS);
    this.end(() => this.core.turns.interrupt(), REFUSED_IN_PANE);
  }

  private blocked(reason: string | undefined): void {
    const refusal = blockedByHook(reason);
    this.core.receipts.refuse(refusal, this.unanswered ?? undefined);
    this.end(() => this.core.turns.fail(refusal.message));
  }

  private end(conclude: () => void, settlement = CLOSED_BY_CLI): void {
    this.unanswered = null;
    conclude();
    this.closeDialogs(settlement);
  }
}
