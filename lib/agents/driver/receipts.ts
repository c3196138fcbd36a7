import { Refusal } from '../../errors/refusal';
import { Signal } from '../../lifetime/signal';
import { Timer } from '../../lifetime/timer';
import { until } from '../../lifetime/until';
import { plainLine } from '../../text/plain';
import type { DriverPort, Receipt, Typing } from '../adapter';
import type { Entry } from '../transcript/history';

// A cold CLI on a loaded machine takes a few seconds. If it takes longer, its prompt leaves the held queue by itself.
const ACCEPTED_WITHIN_MS = 10_000;
// The user's own prompt hooks run beside nsq's. The record tells when they have let the prompt pass.
export const PROMPT_HOOKS_TAKE_MS = 8000;
// For a new host to hear the hooks that have waited for it.
const BACKLOG_TAKES_MS = 3000;
const MAX_REASON_LENGTH = 500;
// Many times longer than a CLI's record lags behind the end of a turn.
const RECORDED_WITHIN_MS = 3000;
// Of each end of a prompt. A CLI may wrap a prompt, and may shorten its middle.
const COMPARED_CHARS = 200;
// A prompt whose fate is never told is forgotten here after this many others. The queue still has it.
const MAX_FOLLOWED = 200;

/** It runs in the CLI itself, and need not reach the model or the record. */
export function isCommand(prompt: string): boolean {
  return /^\s*(?:!|\/[\w:-]+(?:\s|$))/.test(prompt);
}

const compact = (text: string): string => text.replace(/\s+/g, '').normalize();

/** Whether a text that the CLI reports holds this prompt. */
function holds(text: string, prompt: string): boolean {
  const [whole, wanted] = [compact(text), compact(prompt)];
  return whole.includes(wanted.slice(0, COMPARED_CHARS)) && whole.includes(wanted.slice(-COMPARED_CHARS));
}

/** The one that is this text or, failing that, the oldest that it holds. */
function pick<T>(candidates: T[], promptOf: (candidate: T) => string, text: string): T | undefined {
  const whole = compact(text);
  return (
    candidates.find((each) => compact(promptOf(each)) === whole) ??
    candidates.find((each) => holds(text, promptOf(each)))
  );
}

/** As `pick`, and then again in what is left: after an interrupt, Codex makes one message of the prompts that waited. */
function pickAll<T>(candidates: T[], promptOf: (candidate: T) => string, text: string): T[] {
  const first = pick(candidates, promptOf, text);
  if (first === undefined) return [];
  const rest = compact(text).replace(compact(promptOf(first)), '');
  if (rest === compact(text)) return [first];
  const others = candidates.filter((each) => each !== first);
  return [first, ...pickAll(others, promptOf, rest)];
}

/** Whether each prompt is in a conversation, at or after the time when it was typed. */
export function findInRecord(entries: Entry[], typings: readonly Typing[]): boolean[] {
  const found = new Set<Typing>();
  for (const { from, text, atMs = -Infinity } of entries) {
    if (from !== 'user') continue;
    const earlier = typings.filter((typing) => !found.has(typing) && Date.parse(typing.at) <= atMs);
    for (const match of pickAll(earlier, ({ prompt }) => prompt, text)) found.add(match);
  }
  return typings.map((typing) => found.has(typing));
}

interface Followed {
  /** As the CLI has it, once that is known. */
  text: string;
  readonly isCommand: boolean;
  state: 'typed' | 'accepted' | 'doubted';
  readonly settleFate: (loss: string | null) => void;
}

/** The prompt whose sender still waits. */
interface Awaited {
  readonly prompt: Followed;
  /** The CLI has reacted to it, and has yet to say whether a hook of the user's lets it pass. */
  noticed: boolean;
  readonly resolve: (doubt: string | null) => void;
  readonly reject: (refusal: Refusal) => void;
}

/**
 * Follows each prompt that nsq types, by what the CLI says of it:
 *
 *   noticed    a hook or a report has come, and the prompt may still be blocked
 *   accepted   it runs or is in the CLI's own queue, so its sender is answered
 *   recorded   it is in the conversation, where it outlives the process
 */
export class Receipts {
  private followed: Followed[] = [];
  private awaited: Awaited | null = null;
  private readonly released = new Signal();
  private readonly deadline: Timer;
  private readonly verdict: Timer;
  private readonly lastCall: Timer;
  /** The CLI's record is being heard, so a prompt that it never tells of is not in it. */
  private hearsRecord = false;
  /** On the wall clock, which the next host has too. */
  private typedAtMs = 0;
  private inherited: { text: string; receipt: Promise<Receipt> }[] = [];

  constructor(private readonly port: DriverPort) {
    this.deadline = new Timer(port.scope);
    this.verdict = new Timer(port.scope);
    this.lastCall = new Timer(port.scope);
    port.scope.defer(() => this.doubt('It ended before it had taken the prompt.'));
    const kept = port.keep('receipts', () => ({
      followed: this.followed.filter(({ state }) => state !== 'doubted').map(({ text, state }) => ({ text, state })),
      noticed: this.awaited?.noticed ?? false,
      hearsRecord: this.hearsRecord,
      typedAtMs: this.typedAtMs,
    }));
    if (!kept) return;
    this.hearsRecord = kept.hearsRecord;
    for (const { text, state } of kept.followed) {
      this.inherit(text);
      if (state === 'accepted') this.accept();
    }
    this.typedAtMs = kept.typedAtMs;
    // Or hosts that follow each other closely would each wait afresh.
    if (this.awaited)
      this.awaitSign(Math.max(BACKLOG_TAKES_MS, ACCEPTED_WITHIN_MS - Math.abs(Date.now() - kept.typedAtMs) || 0));
    if (kept.noticed) this.notice(PROMPT_HOOKS_TAKE_MS);
  }

  /** The prompt that has just been typed is a command. */
  get awaitsCommand(): boolean {
    return this.awaited?.prompt.isCommand ?? false;
  }

  /** The prompt that has just been typed is for the model. */
  get awaitsPrompt(): boolean {
    return this.awaited !== null && !this.awaited.prompt.isCommand;
  }

  /** A prompt has been accepted, and is not in the CLI's record yet. */
  get hasUnrecorded(): boolean {
    return this.followed.some(({ state }) => state === 'accepted');
  }

  /** Call it as the prompt is typed. */
  follow(text: string): Promise<Receipt> {
    let settleFate: Followed['settleFate'] = () => {};
    const recorded = new Promise<string | null>((resolve) => (settleFate = resolve));
    const prompt: Followed = { text, isCommand: isCommand(text), state: 'typed', settleFate };
    this.followed = [...this.followed, prompt].slice(-MAX_FOLLOWED);
    this.lastCall.cancel();
    this.typedAtMs = Date.now();
    this.awaitSign(ACCEPTED_WITHIN_MS);
    return new Promise((resolve, reject) => {
      this.awaited = { prompt, noticed: false, resolve: (doubt) => resolve({ doubt, recorded }), reject };
    });
  }

  /** Follows a prompt that the last host typed. */
  inherit(text: string): void {
    const receipt = this.follow(text);
    // Nobody asks for it if the queue has been cleared.
    receipt.catch(() => undefined);
    this.inherited.push({ text, receipt });
  }

  /** Gives each once. */
  takeInherited(prompt: string): Promise<Receipt> | null {
    const found = this.inherited.find(({ text }) => holds(text, prompt));
    this.inherited = this.inherited.filter((other) => other !== found);
    return found?.receipt ?? null;
  }

  /** It counts as accepted after `verdictMs`, unless it is refused first. `text` is the CLI's own wording of it. */
  notice(verdictMs: number, text?: string): void {
    if (!this.awaited || (text !== undefined && this.otherThanAwaited(text))) return;
    this.awaited.noticed = true;
    if (text !== undefined) this.awaited.prompt.text = text;
    this.verdict.set(verdictMs, () => this.accept());
  }

  /** Whether that text is the prompt that has just been typed. */
  awaits(text: string): boolean {
    return this.awaited !== null && holds(text, this.awaited.prompt.text);
  }

  /** Whether that text is a prompt of nsq's that the CLI has yet to record. */
  isUnrecorded(text: string): boolean {
    return this.find(text) !== undefined;
  }

  /** Accepts the prompt that has just been typed. */
  accept(): void {
    const awaited = this.release();
    if (!awaited) return;
    awaited.prompt.state = 'accepted';
    awaited.resolve(null);
    if (awaited.prompt.isCommand) this.settle(awaited.prompt, null);
    this.turnChanged();
  }

  /** Gives up on the prompt that has just been typed, though it may still arrive. */
  doubt(reason: string): void {
    const awaited = this.release();
    if (!awaited) return;
    awaited.prompt.state = 'doubted';
    awaited.resolve(reason);
    this.turnChanged();
  }

  /** A line of the CLI's record has come. */
  recordHeard(): void {
    this.hearsRecord = true;
  }

  /** Resolves once the sender of the prompt that has just been typed has been answered. */
  async answered(): Promise<void> {
    await until(this.released, () => this.awaited === null || undefined);
  }

  /** The CLI has this text in its conversation. */
  record(text: string): void {
    this.recordHeard();
    for (const prompt of pickAll(this.candidates, (each) => each.text, text)) {
      if (prompt === this.awaited?.prompt) this.accept();
      this.settle(prompt, null);
    }
  }

  /** The CLI has turned down this text, or else the prompt just typed. False if that is no prompt of nsq's. */
  refuse(refusal: Refusal, text?: string): boolean {
    const prompt = text === undefined ? this.awaited?.prompt : this.find(text);
    if (!prompt) return false;
    if (prompt === this.awaited?.prompt) this.release()?.reject(refusal);
    this.settle(prompt, refusal.message);
    return true;
  }

  /** The CLI has turned down a prompt without saying which. That is nsq's last one, if it is recent and unrecorded. */
  refuseLatest(refusal: Refusal): void {
    const latest = this.followed.at(-1);
    if (latest && Date.now() - this.typedAtMs < ACCEPTED_WITHIN_MS) this.refuse(refusal, latest.text);
  }

  /** Once the CLI rests, it has recorded every prompt that it is going to. */
  turnChanged(): void {
    const { turnRunning, turnExpected } = this.port.summary();
    const accepted = this.followed.filter(({ state }) => state === 'accepted');
    if (turnRunning || turnExpected || accepted.length === 0) return this.lastCall.cancel();
    const loss = this.hearsRecord ? 'It accepted a prompt, and ended its turn without it.' : null;
    this.lastCall.setIfIdle(this.hearsRecord ? RECORDED_WITHIN_MS : 0, () => {
      // Each goes to the front of the queue, so the newest goes first.
      for (const prompt of accepted.toReversed()) this.settle(prompt, loss);
    });
  }

  /** The newest attempt comes before one that was given up on, which may have had the same text. */
  private get candidates(): Followed[] {
    return this.followed.toSorted((a, b) => Number(a.state === 'doubted') - Number(b.state === 'doubted'));
  }

  private awaitSign(ms: number): void {
    this.deadline.set(ms, () => {
      if (this.awaited?.noticed) return this.accept();
      this.doubt(`It gave no sign of taking the prompt in ${ACCEPTED_WITHIN_MS / 1000} seconds.`);
    });
  }

  private find(text: string): Followed | undefined {
    return pick(this.candidates, (prompt) => prompt.text, text);
  }

  private otherThanAwaited(text: string): boolean {
    return !this.awaits(text) && this.find(text) !== undefined;
  }

  private release(): Awaited | null {
    const { awaited } = this;
    this.awaited = null;
    this.deadline.cancel();
    this.verdict.cancel();
    this.released.emit();
    return awaited;
  }

  private settle(prompt: Followed, loss: string | null): void {
    this.followed = this.followed.filter((other) => other !== prompt);
    prompt.settleFate(loss);
  }
}

export function blockedByHook(reason: string | undefined): Refusal {
  return new Refusal(
    'prompt-blocked',
    `A hook blocked the prompt${reason ? `: ${plainLine(reason, MAX_REASON_LENGTH)}` : '.'}`,
  );
}
