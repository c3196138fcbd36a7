import { Refusal } from '../../errors/refusal';
import { Signal } from '../../lifetime/signal';
import { Timer } from '../../lifetime/timer';
import type { Answer, Request } from '../../status/types';
import { crypto } from '../../system/crypto';
import type { Driver, DriverPort, Settlement } from '../adapter';
import { emit } from './emit';
import type { Report } from './reports';
import { reportedRequest, type RequestContent } from './request-text';

const CONFIRM_KEY_WITHIN_MS = 1000;
// A refusal mostly ends the turn. Its request stays until then, so that `working` does not flash in between.
const REFUSAL_ENDS_TURN_WITHIN_MS = 3000;
const CONFIRM_ANSWER_WITHIN_MS = 10_000;

export const CLOSED_BY_CLI: Settlement = { outcome: 'closed', by: 'cli' };
export const REFUSED_IN_PANE: Settlement = { outcome: 'refused', by: 'pane' };
export const GRANTED_BY_NSQ: Settlement = { outcome: 'granted', by: 'dangerous mode' };

const OUTCOMES = { yes: 'granted', always: 'always granted', no: 'refused', replies: 'answered' } as const;

export function settlementOf(answer: Answer, by: Settlement['by'] = 'nsq answer'): Settlement {
  return { outcome: OUTCOMES[answer.type], by };
}

function acceptedInPane({ kind }: Request): Settlement {
  return { outcome: kind === 'question' ? 'answered' : 'granted', by: 'pane' };
}

export function identify(content: RequestContent): Request {
  const id = `r${crypto().randomBytes(5).toString('hex')}`;
  return { id, ...content, since: new Date().toISOString() };
}

/** `handle` is what a driver needs to recognise the request and to answer it. */
export interface Pending<Handle> {
  readonly request: Request;
  readonly handle: Handle;
  /** As `performance.now()` tells it. The request's own `since` is only for showing. */
  readonly openedMs: number;
  /** How it was answered, while the CLI has yet to act on that. */
  answered?: Settlement;
  /** Its dialog is gone, and it stays only until the status that follows is known. */
  lingers?: true;
}

export function isRefused({ answered }: Pending<unknown>): boolean {
  return answered?.outcome === 'refused';
}

/** The open requests of one launch, oldest first. */
export class Requests<Handle> {
  private pending: Pending<Handle>[] = [];
  /** Stands in for a dialog that no hook has told of. */
  private reported: Request | null = null;
  readonly closed: Pick<Signal<Pending<Handle>>, 'listen' | 'emit'> = new Signal();
  private readonly confirmation: Timer;
  private readonly refusal: Timer;
  private presumed: Pending<Handle> | null = null;

  /** A handle is kept for the next host, so it holds only data. */
  constructor(private readonly port: DriverPort) {
    this.confirmation = new Timer(port.scope);
    this.refusal = new Timer(port.scope);
    const kept = port.keep('requests', () => ({ pending: this.pending, reported: this.reported }));
    if (kept) this.takeOver(kept.pending, kept.reported);
  }

  get all(): readonly Pending<Handle>[] {
    return this.pending;
  }

  get dialogOpen(): boolean {
    return this.pending.length > 0 || this.reported !== null;
  }

  find(matches: (handle: Handle) => boolean): Pending<Handle> | undefined {
    return this.pending.find(({ handle }) => matches(handle));
  }

  /** Grants what dangerous mode would. One that cannot be granted stays open, and is shown as any other. */
  async grantOpen(driver: Required<Pick<Driver, 'answer'>>): Promise<void> {
    const unanswered = this.pending.filter(({ answered }) => !answered).map(({ request }) => request);
    const grantable = unanswered.filter(({ kind, answerable }) => kind === 'permission' && answerable);
    await Promise.allSettled(grantable.map(async (request) => driver.answer(request, { type: 'yes' }, GRANTED_BY_NSQ)));
  }

  /** Takes the right to answer. Of two answers to one request, only the first is sent. */
  claim({ id }: Request, settlement: Settlement): Pending<Handle> {
    const entry = this.pending.find(({ request }) => request.id === id);
    if (!entry || entry === this.presumed || entry.lingers || (entry.answered && entry.answered.by !== 'pane')) {
      throw new Refusal('request-closed', 'That request has been answered meanwhile, so nothing was sent.');
    }
    entry.answered = settlement;
    return entry;
  }

  open(content: RequestContent, handle: Handle): Pending<Handle> {
    const entry = { request: identify(content), handle, openedMs: performance.now() };
    this.pending = [...this.pending, entry];
    emit(this.port, { type: 'request-opened', request: entry.request });
    this.showReported(undefined);
    this.closeAll(isRefused);
    return entry;
  }

  /** Logs a request that was granted before it could be shown. */
  passed(content: RequestContent, settlement: Settlement): void {
    this.port.settled(identify(content), settlement);
  }

  /** With no settlement of either kind, the user has accepted it in the pane. */
  close(entry: Pending<Handle> | undefined, settlement?: Settlement): void {
    if (!entry || !this.pending.includes(entry)) return;
    this.pending = this.pending.filter((other) => other !== entry);
    this.port.settled(entry.request, entry.answered ?? settlement ?? acceptedInPane(entry.request));
    emit(this.port, { type: 'request-closed', id: entry.request.id });
    this.closed.emit(entry);
  }

  /** Resolves when the request closes, as it should once an answer has been sent. */
  confirmed(entry: Pending<Handle>): Promise<void> {
    return new Promise((resolve, reject) => {
      if (!this.pending.includes(entry)) return resolve();
      const timeout = setTimeout(() => {
        stopListening();
        delete entry.answered;
        reject(new Refusal('answer-not-taken', 'The answer was sent, but the CLI has not taken it. Look at its pane.'));
      }, CONFIRM_ANSWER_WITHIN_MS).unref();
      const stopListening = this.closed.listen((closed) => {
        if (closed !== entry) return;
        clearTimeout(timeout);
        stopListening();
        resolve();
      });
    });
  }

  closeAll(matches: (entry: Pending<Handle>) => boolean, settlement?: Settlement): void {
    // Newest first, so that none of them is shown on the way.
    for (const entry of this.pending.filter(matches).reverse()) this.close(entry, settlement);
  }

  /** It has been refused. It closes with its turn or, if that goes on, after a moment. */
  refused(entry: Pending<Handle>): void {
    entry.answered = { outcome: 'refused', by: entry.answered?.by ?? 'pane' };
    entry.lingers = true;
    this.refusal.set(REFUSAL_ENDS_TURN_WITHIN_MS, () => this.closeAll(({ lingers = false }) => lingers));
  }

  /** Hides the request at the keystroke. It comes back unless it has been closed within a second. */
  presume(entry: Pending<Handle>): void {
    if (this.presumed !== entry) this.doubt();
    this.presumed = entry;
    delete entry.answered;
    emit(this.port, { type: 'answer-presumed', id: entry.request.id });
    this.confirmation.set(CONFIRM_KEY_WITHIN_MS, () => this.doubt());
  }

  /** Shows the dialog that a report tells of, unless a hook has said more about it. */
  showReported(report: Report | undefined): void {
    const previous = this.reported;
    const content = report && this.pending.length === 0 ? reportedRequest(report) : null;
    if (content?.text === previous?.text) return;
    this.reported = content && identify(content);
    if (this.reported) emit(this.port, { type: 'request-opened', request: this.reported });
    if (!previous) return;
    if (this.pending.length === 0) this.port.settled(previous, { outcome: 'closed', by: 'pane' });
    emit(this.port, { type: 'request-closed', id: previous.id });
  }

  private takeOver(pending: Pending<Handle>[], reported: Request | null): void {
    this.pending = pending.map((entry) => ({ ...entry, openedMs: 0 }));
    this.reported = reported;
    for (const entry of this.pending) {
      const isShown = this.port.summary().requests.some(({ id }) => id === entry.request.id);
      if (entry.lingers) this.refused(entry);
      else if (!isShown) this.presume(entry);
      // If the answer never arrived, it can be given again.
      else if (entry.answered) this.confirmed(entry).catch(() => undefined);
    }
  }

  private doubt(): void {
    const entry = this.presumed;
    this.presumed = null;
    if (entry && this.pending.includes(entry)) emit(this.port, { type: 'answer-unconfirmed', id: entry.request.id });
  }
}
