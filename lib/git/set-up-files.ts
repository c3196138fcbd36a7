// What set-up made and git does not ignore looks like the agent's new files. It becomes that only once it is changed.
import { sha256 } from '../system/crypto';
import { filesBelow, fromRawName, type RawName, stampsOf } from './files';
import type { WorktreeRecord } from './records';

/** A name that ends in a slash is a repository, which counts as a whole. */
export async function stampsOfMade(top: string, names: RawName[]): Promise<Map<RawName, string | null>> {
  const stamps = await stampsOf(top, names);
  for (const name of names.filter((each) => each.endsWith('/'))) {
    const inside = await stampsOf(top, await filesBelow(top, name.slice(0, -1)));
    const text = [...inside].map(String).sort().join('\0');
    stamps.set(name, sha256(text));
  }
  return stamps;
}

/** The untracked files that are not the agent's work: the copies, and what set-up made and nobody has changed. */
export async function notWork({ path, copied, made }: WorktreeRecord): Promise<string[]> {
  const now = await stampsOfMade(
    path,
    made.map(([name]) => name),
  );
  return [...copied, ...made.filter(([name, stamp]) => now.get(name) === stamp).map(([name]) => fromRawName(name))];
}
