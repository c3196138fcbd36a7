import { Timer } from '../../lifetime/timer';
import type { UserInput } from '../../protocol/keys';
import type { Request } from '../../status/types';
import type { DriverPort } from '../adapter';
import { emit } from './emit';
import { keepFields } from './kept';
import { unexplainedRequest } from './request-text';
import { identify } from './requests';

const LOOK_EVERY_MS = 1000;

/** A CLI that shows something and says nothing is at a screen that no hook tells of, such as its sign-in. */
export class SilentStart {
  private readonly look: Timer;
  private shownMs = 0;
  private request: Request | null = null;

  /** `patienceMs` is how long it may show a screen before it has to speak. */
  constructor(
    private readonly port: DriverPort,
    private readonly patienceMs: number,
    private readonly describe?: () => string | undefined,
  ) {
    this.look = new Timer(port.scope);
    keepFields(port, 'silent-start', this, () => ({ shownMs: this.shownMs, request: this.request }));
    if (!this.request) this.look.set(LOOK_EVERY_MS, () => this.check());
  }

  /** The CLI has spoken. */
  end(): void {
    this.look.cancel();
    if (this.request) emit(this.port, { type: 'request-closed', id: this.request.id });
    this.request = null;
  }

  /** True if the key was for that screen. After an Enter there, the user has looked. */
  takes(input: UserInput): boolean {
    if (!this.request) return false;
    if (input.type === 'key' && input.key === 'Enter') this.end();
    return true;
  }

  private check(): void {
    if (this.port.summary().heard) return;
    if (this.port.screenText().trim() !== '') this.shownMs += LOOK_EVERY_MS;
    if (this.shownMs < this.patienceMs) return this.look.set(LOOK_EVERY_MS, () => this.check());
    const text = this.describe?.() ?? 'It has not reached its prompt, and may be asking something';
    this.request = identify(unexplainedRequest(text));
    emit(this.port, { type: 'request-opened', request: this.request });
  }
}
