// Whose a change is, where the user or another agent worked in the folder during a turn. Checkpoints tell when a file
// changed, and the CLIs tell which files their editing tools wrote. Nothing tells what a shell command wrote.
import { join } from 'node:path';
import { type Difference, type Differences, differencesBetween, isSameEntry } from '../../git/checkpoints/differences';
import { fromRawName, type RawName } from '../../git/files';
import type { TurnEntry } from './ledger';
import type { SessionTurns } from './session-turns';

/** In place of an agent's name. */
const THE_USER = 'you or a program of yours';

/** Each file with who else changed it. What is in neither is the turn's own. */
interface Attribution {
  others: Map<RawName, string>;
  /** May be this turn's, another agent's, or both. */
  unclear: Map<RawName, string>;
}

/** Call it inside the store's `using`. */
export async function attribute(turns: SessionTurns, turn: TurnEntry, whole: Differences): Promise<Attribution> {
  const attribution: Attribution = { others: new Map(), unclear: new Map() };
  const changes = new Map(whole.files.map((file) => [file.name, file]));
  const named = ({ written }: TurnEntry, { name }: Difference): boolean =>
    written.includes(join(turn.top ?? '', fromRawName(name)));
  for (const overlap of turn.overlaps) {
    const theirs = turns.all.find(({ agent }) => agent.id === overlap.agentId)?.ledger.find(overlap.turn);
    const meanwhile = await differencesBetween(turns.store, overlap.from ?? whole.from, overlap.to ?? whole.to);
    for (const file of meanwhile.files) {
      const change = changes.get(file.name);
      const isNamedByThem = theirs !== undefined && named(theirs, file);
      const mayBeTheirs = !theirs || theirs.ended === null || theirs.wroteUnnamed || isNamedByThem;
      if (!change || !mayBeTheirs) continue;
      const changedOnlyThen = isSameEntry(change.from, file.from) && isSameEntry(change.to, file.to);
      const isTheirs = !named(turn, file) && changedOnlyThen && (isNamedByThem || !turn.wroteUnnamed);
      (isTheirs ? attribution.others : attribution.unclear).set(file.name, overlap.name);
    }
  }
  for (const name of attribution.unclear.keys()) attribution.others.delete(name);
  if (turn.wroteUnnamed) return attribution;
  const unexplained = whole.files.filter(
    (file) => !named(turn, file) && !attribution.others.has(file.name) && !attribution.unclear.has(file.name),
  );
  // If its tools named none of the changes, nsq may not have heard them.
  const toolsWereHeard = whole.files.some((file) => named(turn, file));
  for (const { name } of unexplained) (toolsWereHeard ? attribution.others : attribution.unclear).set(name, THE_USER);
  return attribution;
}
