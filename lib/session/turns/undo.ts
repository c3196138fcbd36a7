// Taking a turn's changes back, and making them again. Only files change: no commit, no branch and no index.
import { Refusal } from '../../errors/refusal';
import { lookAtAll } from '../../git/checkpoints/change-times';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import { type Difference, differencesBetween } from '../../git/checkpoints/differences';
import { removeDrafts, restore } from '../../git/checkpoints/restore';
import { planRestore, type RestorePlan } from '../../git/checkpoints/restore-plan';
import { exists, fromRawName, listed, type RawName, stampsOf } from '../../git/files';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { attribute } from './attribution';
import { checkpointIsGone, findTurn, noTurns, startOfTurn } from './choice';
import { checkpointNow } from './comparison';
import type { TurnEntry } from './ledger';
import type { TurnRecorder } from './recorder';
import type { SessionTurns } from './session-turns';

// For each turn. Going back and forth gives the same few again.
const OVERWRITTEN_KEPT = 10;

interface UndoOrder {
  /** False for a redo. */
  undoes: boolean;
  turn?: number | 'last';
  dryRun?: boolean;
  force?: boolean;
}

export interface Undone {
  name: string;
  turn: number;
  undoes: boolean;
  dryRun: boolean;
  /** `merged` is a file with later changes, which were kept. */
  files: { path: string; action: 'restored' | 'merged' | 'deleted' }[];
  /** Changed during the turn by another agent, and left alone. */
  kept: { path: string; agent: string }[];
  /** Ignored or large, so left as they are. */
  leftOut: string[];
  /** The folder as it was just before. Null in a dry run. */
  saved: Checkpoint | null;
}

/** All that is worked out before a file is touched. */
interface Prepared extends RestorePlan {
  top: string;
  now: Checkpoint;
  stamps: Map<RawName, string | null>;
  own: RawName[];
  others: Map<RawName, string>;
  unclear: Map<RawName, string>;
  /** Ignored or large, there before the turn, and gone now. */
  vanished: RawName[];
}

const shown = (names: Iterable<RawName>): string => listed([...names].map(fromRawName));

const isBusy = ({ inTurn, launch, turn }: Agent): boolean =>
  (inTurn && turn?.source === 'cli') || launch?.summary.turnExpected === true;

export function refuseInTurn(agent: Agent): void {
  const { name } = agent;
  if (isBusy(agent)) throw new Refusal('undo-in-turn', `${name} is in the middle of a turn.`, { agent: name });
}

function chooseTurn(recorder: TurnRecorder, { undoes, turn: wanted }: UndoOrder): TurnEntry {
  const { name } = recorder.agent;
  const { turns } = recorder.ledger;
  if (wanted !== undefined) {
    const turn = findTurn(recorder, wanted);
    if (turn.undone !== undoes || turn.unfinished) return turn;
    const state = undoes ? 'is undone already' : 'has not been undone';
    throw new Refusal('nothing-to-undo', `Turn ${turn.number} of ${name} ${state}.`);
  }
  if (turns.length === 0) throw noTurns(recorder);
  const restoredMs = ({ restoredAt }: TurnEntry): number => Date.parse(restoredAt ?? '');
  // A turn with no checkpoints may have changed something, so an earlier one is not taken in its place.
  const candidates = undoes
    ? turns.filter(({ undone, changes }) => !undone && changes?.files !== 0)
    : turns.filter(({ undone }) => undone).sort((one, other) => restoredMs(one) - restoredMs(other));
  const turn = turns.findLast(({ unfinished }) => unfinished) ?? candidates.at(-1);
  if (turn) return turn;
  const cause = undoes ? 'has no turn left that changed a file which checkpoints hold' : 'has no turn that is undone';
  throw new Refusal('nothing-to-undo', `${name} ${cause}.`);
}

async function prepare(
  turns: SessionTurns,
  recorder: TurnRecorder,
  turn: TurnEntry,
  undoes: boolean,
): Promise<Prepared> {
  const { store } = turns;
  const { top, before } = startOfTurn(recorder, turn);
  const after = turn.after ?? before;
  if (!(await exists(top))) throw new Refusal('no-checkpoints', `The folder ${plainLine(top)} is gone.`);
  if ((await store.present([before, after])).length < 2) throw checkpointIsGone();
  const differences = await differencesBetween(store, before, after);
  const { others, unclear } = await attribute(turns, turn, differences);
  const forwards = differences.files.filter(({ name }) => !others.has(name));
  const changes = undoes ? forwards.map(({ name, from, to }) => ({ name, from: to, to: from })) : forwards;
  const own = changes.map(({ name }) => name);
  if (turn.unfinished) await removeDrafts(top, own);
  const stamps = await stampsOf(top, own);
  const now = await checkpointNow(turns, recorder, top);
  const merged = new Map(turn.unfinished?.undoes === undoes ? turn.unfinished.merged : []);
  const plan = await planRestore(store, { top, base: undoes ? after : before, changes, now, merged });
  const remaining = new Set(differences.leftOut.to);
  const noLongerLeftOut = differences.leftOut.from.filter((name) => !remaining.has(name));
  const looks = await lookAtAll(top, noLongerLeftOut);
  const vanished = noLongerLeftOut.filter((name) => looks.get(name) === 'missing');
  return { ...plan, top, now, stamps, own, others, unclear, vanished };
}

/** Why an undo may take back too much or too little, each as a sentence. */
function doubtsAbout({ number, problem }: TurnEntry, { unclear, vanished, steps }: Prepared): string[] {
  const doubts = problem === null ? [] : [`The checkpoints of turn ${number} are not exact. ${problem}`];
  const deleted = steps.filter(({ to }) => !to).map(({ name }) => name);
  if (vanished.length > 0 && deleted.length > 0) {
    const gone = `No checkpoint holds ${shown(vanished)}, which went away in turn ${number}`;
    doubts.push(`${gone}. If that was a move, the only copy is among the files to delete: ${shown(deleted)}.`);
  }
  if (unclear.size === 0) return doubts;
  const others = listed([...new Set(unclear.values())]);
  const files = shown(unclear.keys());
  return [
    ...doubts,
    `During turn ${number}, ${others} worked in the same folder, and may have changed these: ${files}.`,
  ];
}

function actionOf({ name, to }: Difference, { merged }: Prepared): Undone['files'][number]['action'] {
  if (!to) return 'deleted';
  return merged.has(name) ? 'merged' : 'restored';
}

async function write(
  { store }: SessionTurns,
  { agent, ledger }: TurnRecorder,
  turn: TurnEntry,
  undoes: boolean,
  { top, now, steps, stamps, merged, own }: Prepared,
): Promise<void> {
  const { number } = turn;
  // On disk first: what is about to be overwritten, and that this has begun.
  ledger.amend(number, ({ overwritten }) => ({
    overwritten: [...overwritten.filter((each) => each !== now), now].slice(-OVERWRITTEN_KEPT),
    unfinished: { undoes, merged: [...merged] },
  }));
  await ledger.saver.flush();
  try {
    const { failure } = ledger.saver;
    if (failure !== null) throw new Refusal('cannot-write', `Saving fails, so nothing was changed: ${failure}.`);
    refuseInTurn(agent);
    await restore(store, { top, steps, stamps, foldersMadeSinceMs: turn.openedMs });
  } catch (error) {
    const changedNothing = error instanceof Refusal && error.code !== 'restore-unfinished';
    if (changedNothing) ledger.amend(number, () => ({ unfinished: turn.unfinished }));
    throw error;
  }
  ledger.amend(number, () => ({ undone: undoes, unfinished: null, restoredAt: new Date().toISOString() }));
  const paths = own.map(fromRawName);
  if (turn.undone !== undoes) agent.apply({ type: 'turn-restored', number, undoes, paths });
  agent.launch?.driver.noteChanged?.();
  await ledger.saver.flush();
}

async function carryOut(
  turns: SessionTurns,
  recorder: TurnRecorder,
  turn: TurnEntry,
  order: UndoOrder,
): Promise<Undone> {
  const { undoes, dryRun = false, force = false } = order;
  const { agent } = recorder;
  const prepared = await prepare(turns, recorder, turn, undoes);
  const { top, now, conflicts } = prepared;
  if (conflicts.length > 0) {
    const cause = `Turn ${turn.number} of ${agent.name} cannot be ${undoes ? 'undone' : 'redone'} cleanly`;
    throw new Refusal(
      'undo-conflict',
      `${cause}, because of later changes to: ${shown(conflicts)}. Nothing was changed. Take those changes back first.`,
    );
  }
  // As after `git stash`. To call that undone would be false once the changes are back.
  if (prepared.steps.length === 0 && prepared.own.length > 0 && !turn.unfinished && !force) {
    const cause = `The files are already as they were ${undoes ? 'before' : 'after'} turn ${turn.number} of ${agent.name}.`;
    throw new Refusal('undo-needs-force', `${cause} Nothing was changed.`);
  }
  const busy = turns.all.filter((other) => other !== recorder && other.top === top && isBusy(other.agent));
  const doubts = [
    // A redo puts back what its undo took, whoever had made it.
    ...(undoes && !turn.unfinished ? doubtsAbout(turn, prepared) : []),
    ...busy.map((other) => `${other.agent.name} is in the middle of a turn in the same folder.`),
  ];
  if (doubts.length > 0 && !force) throw new Refusal('undo-needs-force', `${doubts.join(' ')} Nothing was changed.`);
  if (!dryRun) {
    await write(turns, recorder, turn, undoes, prepared);
    // Those turns would otherwise count these changes as their own.
    for (const other of busy) other.noteForeignChanges(agent, now, await checkpointNow(turns, recorder, top));
  }
  return {
    name: agent.name,
    turn: turn.number,
    undoes,
    dryRun,
    files: prepared.steps.map((step) => ({ path: fromRawName(step.name), action: actionOf(step, prepared) })),
    kept: [...prepared.others].map(([name, other]) => ({ path: fromRawName(name), agent: other })),
    leftOut: turn.leftOut,
    saved: dryRun ? null : now,
  };
}

/** Changes all of the turn's files or none. No prompt is typed meanwhile. */
export function undoTurn(turns: SessionTurns, agent: Agent, order: UndoOrder): Promise<Undone> {
  refuseInTurn(agent);
  return agent.typing.run(async () => {
    const recorder = await turns.of(agent);
    return turns.restoring.run(() => {
      refuseInTurn(agent);
      const turn = chooseTurn(recorder, order);
      // Refuses one with no checkpoints before the store is made.
      startOfTurn(recorder, turn);
      return turns.store.using(() => carryOut(turns, recorder, turn, order));
    });
  });
}
