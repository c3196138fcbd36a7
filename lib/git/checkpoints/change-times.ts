// When files last changed, by their status time, which no program can set back.
import type { Stats } from 'node:fs';
import { codeOf } from '../../errors/refusal';
import { giveWayToTyping } from '../../system/typing';
import { lstatOrNull, pathIn, type RawName } from '../files';

// Keeps the file threads busy, without a queue in which other calls would run out of time.
const LOOKS_AT_ONCE = 64;
// As in a folder's first checkpoint. No later one, which holds a turn up, is slowed by typing.
const MANY_NAMES = 5000;
// The kernel stamps a file from a clock that lags by up to one of its ticks.
export const TICK_MS = 10;
// FAT rounds down to two seconds, and HFS+ to one.
const COARSE_TICK_MS = 2000;

export type Look = Stats | 'missing' | 'unreadable';

async function lookAt(top: string, name: RawName): Promise<Look> {
  try {
    return (await lstatOrNull(pathIn(top, name))) ?? 'missing';
  } catch (error) {
    if (codeOf(error) === 'EACCES' || codeOf(error) === 'ENAMETOOLONG') return 'unreadable';
    throw error;
  }
}

export async function lookAtAll(top: string, names: Iterable<RawName>): Promise<Map<RawName, Look>> {
  const all = [...names];
  const looks = new Map<RawName, Look>();
  for (let start = 0; start < all.length; start += LOOKS_AT_ONCE) {
    const batch = all.slice(start, start + LOOKS_AT_ONCE);
    await Promise.all(batch.map(async (name) => looks.set(name, await lookAt(top, name))));
    if (all.length > MANY_NAMES) await giveWayToTyping();
  }
  return looks;
}

export function changeTimeOf(look: Look | undefined): number | null {
  return typeof look === 'object' ? look.ctimeMs : null;
}

/** The latest moment at which a change with this stamp can have been made. */
export function latestMomentOf(stampMs: number): number {
  return stampMs + (stampMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
}
