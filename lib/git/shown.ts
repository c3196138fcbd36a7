// A dialog shows a preview, and the user answers a while later. The answer holds only for what was shown.
import { createHash } from 'node:crypto';
import { Refusal } from '../errors/refusal';

export function digestOf(facts: unknown): string {
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex');
}

export function refuseIfNotAsShown(name: string, shown: string | undefined, now: string): void {
  if (shown === undefined || shown === now) return;
  throw new Refusal('not-as-shown', `The worktree of ${name} has changed since it was shown. Look at it again.`);
}
