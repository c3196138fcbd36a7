// A dialog shows a preview, and the user answers a while later. The answer holds only for what was shown.
import { Refusal } from '../errors/refusal';
import { sha256 } from '../system/crypto';

export function digestOf(facts: unknown): string {
  return sha256(JSON.stringify(facts));
}

export function refuseIfNotAsShown(name: string, shown: string | undefined, now: string): void {
  if (shown === undefined || shown === now) return;
  throw new Refusal('not-as-shown', `The worktree of ${name} has changed since it was shown. Look at it again.`);
}
