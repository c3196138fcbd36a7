import type { Relaunch } from '../adapter';
import type { DriverCore } from './core';

/** What a CLI prints before it exits, when it would start if it were asked differently. */
interface LastWords {
  lostConversation: RegExp;
  rejectedFlags: RegExp;
}

/** The CLI has ended by itself. Returns why it should be started again, if it should. */
export function takeExit({ port, spec, receipts }: DriverCore, code: number, lastWords: LastWords): Relaunch | null {
  // As after /exit.
  if (code === 0 && receipts.awaitsCommand) receipts.accept();
  if (code === 0 || port.summary().conversation !== null) return null;
  const words = port.screenText().replace(/\s+/g, ' ');
  if (spec.conversation !== null && lastWords.lostConversation.test(words)) return 'lost-conversation';
  return !spec.withoutLayer && lastWords.rejectedFlags.test(words) ? 'rejected-flags' : null;
}
