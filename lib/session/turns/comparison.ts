// An agent's changes in one turn, since a checkpoint, or in all: as a list of files and as a patch.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { withTreesOfWork } from '../../git/changes';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import { differencesBetween, filesOf, treesOf } from '../../git/checkpoints/differences';
import { fileChanges, type TreePair, writePatch } from '../../git/patch';
import type { WorktreeRecord } from '../../git/records';
import { findCheckout } from '../../git/repository';
import type { FileChange } from '../../protocol/turns';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import type { GitAccess, NamedWorktree } from '../checkout/access';
import { checkpointIsGone, findTurn, startOfTurn } from './choice';
import type { TurnEntry } from './ledger';
import type { TurnRecorder } from './recorder';
import type { SessionTurns } from './session-turns';

// The most that V8 holds in one string is twice this.
const TEXT_LIMIT_BYTES = 256 * 1024 * 1024;

/** With neither, it is everything: in a worktree since its work began, and elsewhere since HEAD. */
interface Wanted {
  turn?: number | 'last';
  /** A checkpoint, or "review" for the one that was last marked as reviewed. Before any review that is everything. */
  since?: string;
}

export interface Comparison {
  scope: 'turn' | 'since' | 'everything';
  /** The top of the checkout, which the paths start from. */
  top: string;
  turn: TurnEntry | null;
  /** Its newer side. Null for everything, which is not made from checkpoints. */
  checkpoint: Checkpoint | null;
  trees: TreePair;
  files: () => Promise<FileChange[]>;
  signal: AbortSignal;
}

/** The folder as it is. The store keeps it until the agent's next one. */
export async function checkpointNow(turns: SessionTurns, recorder: TurnRecorder, top: string): Promise<Checkpoint> {
  const { checkpoint } = await turns.folders.scannerOf(top).take();
  recorder.inUse.set('shown', checkpoint);
  return checkpoint;
}

type Comparing<T> = (found: Comparison) => Promise<T>;

function withAllIn<T>(top: string, record: WorktreeRecord | null, access: GitAccess, work: Comparing<T>): Promise<T> {
  const { signal } = access.work;
  return withTreesOfWork(access.gitIn(top), record, (trees) =>
    work({ scope: 'everything', top, turn: null, checkpoint: null, trees, files: () => fileChanges(trees), signal }),
  );
}

/** It needs no agent, so the worktree may be left over. */
export async function withWorkOf<T>(named: NamedWorktree, access: GitAccess, work: Comparing<T>): Promise<T> {
  const record = await access.reach(named);
  return withAllIn(record.path, record, access, work);
}

async function withEverything<T>(agent: Agent, access: GitAccess, work: Comparing<T>): Promise<T> {
  const { name } = agent;
  const { worktree } = agent.record.checkout;
  if (worktree) return withWorkOf({ name, worktree }, access, work);
  const { cwd } = agent.record.identity;
  const checkout = await findCheckout(access.gitIn(cwd));
  if (!checkout) {
    throw new Refusal(
      'no-diff',
      `${name} works in ${plainLine(cwd)}, which is not in a git repository, so there is no diff.`,
    );
  }
  return withAllIn(checkout.top, null, access, work);
}

/** The comparison lasts until `work` resolves. A turn that is under way is compared with the folder as it is. */
export async function withComparison<T>(
  agent: Agent,
  wanted: Wanted,
  turns: SessionTurns,
  access: GitAccess,
  work: Comparing<T>,
): Promise<T> {
  if (wanted.turn === undefined && wanted.since === undefined) return withEverything(agent, access, work);
  const { store } = turns;
  const { signal } = access.work;
  const recorder = await turns.of(agent);
  const turn = wanted.turn === undefined ? null : findTurn(recorder, wanted.turn);
  const since = wanted.since === 'review' ? recorder.ledger.reviewed : wanted.since;
  const start = turn && startOfTurn(recorder, turn);
  const from = start?.before ?? since;
  if (!from) return withEverything(agent, access, work);
  const top = start?.top ?? (await turns.folders.topOf(agent));
  const to = turn?.after ?? (await checkpointNow(turns, recorder, top));
  return store.using(async () => {
    if ((await store.present([from, to])).length < 2) throw checkpointIsGone();
    const differences = await differencesBetween(store, from, to);
    const trees = await treesOf(store, differences);
    const files = (): Promise<FileChange[]> => filesOf(trees, differences);
    return work({ scope: turn ? 'turn' : 'since', top, turn, checkpoint: to, trees, files, signal });
  });
}

/** Hands over the patch byte for byte, and no faster than `write` takes it. */
export function streamPatch(
  { trees, signal }: Comparison,
  binary: boolean,
  write: (bytes: Buffer) => Promise<void> | void,
): Promise<void> {
  return trees.git.inScratchFolder(async (folder) => {
    const file = join(folder, 'patch');
    await writePatch(trees, file, binary);
    for await (const bytes of createReadStream(file, { signal })) await write(bytes as Buffer);
  });
}

export async function patchAsBytes(comparison: Comparison, binary: boolean): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  await streamPatch(comparison, binary, (bytes) => {
    chunks.push(bytes);
    size += bytes.length;
    if (size <= TEXT_LIMIT_BYTES) return;
    throw new Refusal('too-large', 'The diff is too large to show. Send it to a file from a shell.');
  });
  return Buffer.concat(chunks);
}

export async function patchAsText(comparison: Comparison, binary: boolean): Promise<string> {
  return (await patchAsBytes(comparison, binary)).toString();
}
