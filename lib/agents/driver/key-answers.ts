import { Refusal } from '../../errors/refusal';
import type { UserInput } from '../../protocol/keys';
import type { Request } from '../../status/types';
import type { Settlement } from '../adapter';
import type { DriverCore } from './core';
import { pasted } from './input-box';
import { pause } from './interruption';
import type { Pending } from './requests';

export type DialogKey = string | { paste: string };

interface DialogHabits<Handle> {
  /** How long the CLI keeps keys from a new dialog, so that nobody answers it by accident. */
  delays: { afterTypingMs: number; afterOpeningMs: number };
  /** Takes a key that the user typed in the only open dialog. False if it is not one that answers. */
  userPressed(key: string, entry: Pending<Handle>): boolean;
}

/** The keys that answer a CLI's dialogs: those that the user types there, and those that nsq presses. */
export class KeyAnswers<Handle> {
  constructor(
    private readonly core: DriverCore<Handle>,
    private readonly habits: DialogHabits<Handle>,
  ) {}

  /** What the user has typed while a dialog is open. */
  take(input: UserInput): void {
    const { core } = this;
    const [shown, ...others] = core.requests.all;
    // Of two requests, either may be the one on screen.
    if (!shown || others.length > 0 || input.type !== 'key') return;
    const { request } = shown;
    if (core.typingIn === request.id && input.text !== null) return;
    if (this.habits.userPressed(input.key, shown)) return;
    if (input.key === 'Tab' || (input.text !== null && request.kind !== 'permission')) core.typingIn = request.id;
  }

  /** Presses the keys once the dialog takes them, and only if it is certain to be the dialog of this request. */
  async press(request: Request, keys: DialogKey[], settlement: Settlement): Promise<Pending<Handle>> {
    const { port, requests, box } = this.core;
    const { afterTypingMs, afterOpeningMs } = this.habits.delays;
    const openedMs = requests.all.find((entry) => entry.request.id === request.id)?.openedMs ?? -Infinity;
    const remainingMs = (): number =>
      Math.max(box.lastTypingMs + afterTypingMs, openedMs + afterOpeningMs) - performance.now();
    while (remainingMs() > 0) await pause(remainingMs());
    if (requests.all.length > 1 || this.core.typingIn === request.id) {
      throw new Refusal(
        'keys-uncertain',
        'It takes keys to answer this, and nsq cannot tell what they would hit. Answer it in its pane.',
      );
    }
    const entry = requests.claim(request, settlement);
    for (const key of keys) {
      if (typeof key === 'string') port.press(key);
      else port.write(pasted(key.paste));
    }
    return entry;
  }
}
