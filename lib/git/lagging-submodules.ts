// A merge, a rebase or a pull moves a submodule's pointer and leaves its checkout where it was. That looks like a wish to
// go back, and committing it would undo somebody's change.
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { exists, fromRawName, type RawName } from './files';
import type { Git } from './git';
import { inert, INERT_DIFF } from './inert';

interface Lagging {
  name: RawName;
  /** The commit that its checkout is at. */
  commit: string;
}

/** The submodules whose checkout has never been at the commit that the index names, and does not build on it. */
export async function laggingSubmodules(git: Git): Promise<Lagging[]> {
  if (!(await exists(join(git.folder, '.gitmodules')))) return [];
  const changes = (await git.bytes('diff-files', '-z', '--raw', '--no-renames', ...INERT_DIFF)).toString('latin1');
  const lagging: Lagging[] = [];
  for (const [, pointer = '', name = ''] of changes.matchAll(/:160000 160000 (\w+) \w+ M\0([^\0]+)\0/g)) {
    const inner = await inert(git.at(join(git.folder, fromRawName(name))));
    const commit = await inner.commitOf('HEAD');
    if (commit === null || (await inner.isAncestor(pointer, commit))) continue;
    const visits = (await inner.ask('reflog', 'show', '--format=%H %gs', 'HEAD'))?.split('\n') ?? [];
    const wasThere = visits.some((visit) => visit.startsWith(pointer) && !visit.startsWith(`${pointer} clone:`));
    if (!wasThere) lagging.push({ name, commit });
  }
  return lagging;
}

async function wasEverPointedAt(git: Git, { name, commit }: Lagging): Promise<boolean> {
  const empty = await git.line('hash-object', '-t', 'tree', '/dev/null');
  const trees = new Set(await git.lines('reflog', 'show', '--no-show-signature', '--format=%T', 'HEAD'));
  const pairs = [...trees].map((tree) => `${empty} ${tree}\n`).join('');
  const pathspec = `:(literal)${fromRawName(name)}`;
  const pointers = await git
    .withInput(pairs)
    .text('diff-tree', '--stdin', '-r', '--ignore-submodules=none', '--', pathspec);
  return pointers.includes(commit);
}

/** A checkout that is merely behind is left out. One that has also been moved holds work, which cannot be. */
export async function refuseDivergedSubmodules(git: Git): Promise<void> {
  for (const lagging of await laggingSubmodules(git)) {
    if (await wasEverPointedAt(git, lagging)) continue;
    const name = plainLine(fromRawName(lagging.name));
    throw new Refusal(
      'inner-repository',
      `The branch has moved the submodule ${name} on, and its checkout in ${plainLine(git.folder)} has gone another way, so taking that would undo the move. Merge the two inside ${name}, or choose the checkout's commit with \`git add\`.`,
    );
  }
}
