import type { ConfigFile } from '../config/config-file';
import { Signal } from '../lifetime/signal';
import type { Session } from '../session/session';

// Long enough to be read, in a status line that has other things to say.
const ANNOUNCEMENT_MS = 60_000;

/** What is wrong with the session as a whole. */
export class Warnings {
  readonly changed = new Signal();
  private announcement: { text: string; endsMs: number; printed: boolean } | null = null;

  constructor(
    private readonly session: Session,
    private readonly configFile: ConfigFile,
  ) {
    for (const source of [session.state.failureChanged, configFile.changed]) source.listen(() => this.changed.emit());
  }

  get saving(): string | null {
    const { failure } = this.session.state;
    return failure && `Saving fails: ${failure}. Agents go on, and nsq keeps trying.`;
  }

  /** For something that has happened once, such as a repair. */
  announce(text: string, where: 'everywhere' | 'status line' = 'everywhere'): void {
    this.announcement = { text, endsMs: performance.now() + ANNOUNCEMENT_MS, printed: where === 'status line' };
    this.changed.emit();
  }

  forStatusLine(): string | null {
    const { announcement } = this;
    const recent = announcement && performance.now() < announcement.endsMs ? announcement.text : null;
    return this.saving ?? this.configFile.mistake?.message ?? recent;
  }

  /** An announcement is printed by one command, and a failing disk by each for as long as it fails. */
  takeForShell(): string | null {
    const { announcement } = this;
    if (!announcement || announcement.printed) return this.saving;
    announcement.printed = true;
    return announcement.text;
  }
}
