import { Timer } from '../../lifetime/timer';
import type { DriverPort } from '../adapter';
import { emit } from './emit';
import { keepFields } from './kept';

// A hook trails the report of the same event by a start of curl.
const HOOK_DUE_WITHIN_MS = 3000;
const LOST = 'no request texts, answers or resume';

/** Tells the user why a launch is followed less closely than it could be. The deepest cause is the one shown. */
export class Notices {
  hooksHeard = false;
  /** Hooks were due, and none has come. */
  silent = false;
  private problem: string | null = null;
  private rejected = false;
  private readonly due: Timer;

  constructor(private readonly port: DriverPort) {
    this.due = new Timer(port.scope);
    keepFields(port, 'notices', this, () => ({
      hooksHeard: this.hooksHeard,
      silent: this.silent,
      problem: this.problem,
      rejected: this.rejected,
    }));
  }

  /** Something is wrong with the installation, such as its version. */
  diagnosed(problem: string | undefined): void {
    this.problem = problem ?? this.problem;
    this.show();
  }

  conversationLost(): void {
    emit(this.port, { type: 'conversation-lost' });
    this.problem ??= 'its conversation was lost, so this is a new one';
    this.show();
  }

  flagsRejected(): void {
    this.rejected = true;
    this.show();
  }

  /** The CLI has done something that its hooks would tell of. */
  hooksDue(withinMs = HOOK_DUE_WITHIN_MS, otherwise?: () => void): void {
    if (this.hooksHeard || this.silent) return;
    this.due.setIfIdle(withinMs, () => {
      this.silent = true;
      this.show();
      otherwise?.();
    });
  }

  hookHeard(): void {
    if (this.hooksHeard) return;
    this.hooksHeard = true;
    this.silent = false;
    this.due.cancel();
    emit(this.port, { type: 'heard' });
    this.show();
  }

  private show(): void {
    const cause = this.rejected ? "it rejected nsq's hooks" : this.silent ? 'hooks are off' : null;
    const text = this.problem ?? (cause && `${cause}: ${LOST}`);
    if (text !== this.port.summary().notice) emit(this.port, { type: 'notice', text });
  }
}
