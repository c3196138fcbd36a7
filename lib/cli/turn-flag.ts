import { wrongUsage } from '../errors/refusal';
import type { TurnInfo } from '../protocol/turns';
import { plainLine } from '../text/plain';

export function parseTurn(text: string | undefined): number | 'last' | undefined {
  if (text === undefined || text === 'last') return text;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw wrongUsage(`--turn takes a number from 1, or "last", not "${plainLine(text, 40)}".`);
}

/** What keeps a turn's diff from being all of that turn and nothing else, each as a sentence. */
export function caveatsOf({ checkpoint, problem, leftOut, overlapped }: TurnInfo): string[] {
  const caveats: string[] = [];
  if (problem !== null) caveats.push(checkpoint === 'inexact' ? `Its checkpoints are not exact. ${problem}` : problem);
  if (leftOut.length > 0) caveats.push(`It may have changed what no checkpoint holds: ${leftOut.join(', ')}.`);
  if (overlapped.length > 0) caveats.push(`It may include changes by ${overlapped.join(', ')}, in the same folder.`);
  return caveats.map((caveat) => plainLine(caveat));
}
