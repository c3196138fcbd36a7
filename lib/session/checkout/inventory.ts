// Every worktree that nsq has made, in any session, and who has it.
import { basename, dirname } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { namesIn } from '../../git/files';
import type { Git } from '../../git/git';
import { standingOf } from '../../git/landing';
import { idOf, type WorktreeRecord } from '../../git/records';
import { refuseIfGone } from '../../git/target';
import { expiryOf, isInTrash } from '../../git/trash';
import { refuseIfAstray, TROUBLES } from '../../git/whereabouts';
import type { WorktreeInfo } from '../../protocol/agent-info';
import { isSessionName, type SessionPaths, sessionPaths, sessionsFolder } from '../../protocol/paths';
import { readState } from '../../store/read-state';
import { living } from '../../system/process-table';
import { plainLine } from '../../text/plain';
import { type AgentRecord, readRecord } from '../agent/record';
import type { GitAccess } from './access';

// For each git command of a listing. One worktree in which git hangs must not keep the others from being shown.
const LISTING_PATIENCE_MS = 5000;
const LOOKS_AT_ONCE = 4;

interface SessionAgent {
  session: string;
  record: AgentRecord;
}

export interface Entry {
  record: WorktreeRecord;
  state: WorktreeInfo['state'];
  /** That of its agent. */
  session: string | null;
}

/** This session's agents as given, and those of the others as they were saved. */
export async function agentsEverywhere(paths: SessionPaths, own: AgentRecord[]): Promise<SessionAgent[]> {
  const others = (await namesIn(sessionsFolder(paths.home))).filter(
    (name) => isSessionName(name) && name !== paths.name,
  );
  const savedIn = (session: string): SessionAgent[] => {
    try {
      return readState(sessionPaths(paths.home, session)).state.agents.map((saved) => ({
        session,
        record: readRecord(saved),
      }));
    } catch {
      // It is no session, or one of a newer nsq. A worktree of its agents is still guarded by the trash.
      return [];
    }
  };
  return [...own.map((record) => ({ session: paths.name, record })), ...others.flatMap(savedIn)];
}

export async function takeInventory(access: GitAccess, own: AgentRecord[]): Promise<Entry[]> {
  const entries = new Map<string, Entry>();
  for (const record of await access.records.all(access.gitIn('/'))) {
    const isArriving = record.host !== null && (await living([record.host])).length > 0;
    entries.set(record.path, { record, state: isArriving ? 'agent' : 'left-over', session: null });
  }
  for (const { session, record } of await agentsEverywhere(access.paths, own)) {
    const { worktree } = record.checkout;
    if (!worktree) continue;
    const named = { name: record.identity.name, worktree };
    const saved = await access.recordOf(named);
    entries.set(saved.path, { record: saved, state: 'agent', session });
  }
  for (const entry of entries.values()) if (await isInTrash(entry.record)) entry.state = 'trash';
  return [...entries.values()];
}

/** Those in this state that a name, an id or a folder means. */
export function entriesNamed(entries: Entry[], state: Entry['state'], wanted: string): WorktreeRecord[] {
  const records = entries.filter((entry) => entry.state === state).map(({ record }) => record);
  const byId = records.filter(
    (record) => idOf(record) === basename(wanted) && ['.', dirname(record.path)].includes(dirname(wanted)),
  );
  return byId.length > 0 ? byId : records.filter(({ name }) => name === wanted);
}

/** Null if there is none by that name. */
export function findLeftOver(entries: Entry[], wanted: string): WorktreeRecord | null {
  const found = entriesNamed(entries, 'left-over', wanted);
  if (found.length <= 1) return found[0] ?? null;
  const lines = found.map((record) => `  ${idOf(record)}, on the branch ${record.branch}`);
  throw new Refusal(
    'ambiguous-worktree',
    `Several left-over worktrees are named "${plainLine(wanted, 80)}". Name one by its id:`,
    { lines },
  );
}

type Standing = Pick<WorktreeInfo, 'landing' | 'trouble'>;

/** Where its work stands, or why that is not known. */
export async function standingOrTrouble(access: GitAccess, git: Git, record: WorktreeRecord): Promise<Standing> {
  try {
    await refuseIfAstray(git, access.records, record);
    await refuseIfGone(record);
    return { landing: (await standingOf(git, record)).landing, trouble: null };
  } catch (error) {
    access.work.signal.throwIfAborted();
    return { landing: null, trouble: TROUBLES[error instanceof Refusal ? error.code : ''] ?? 'git cannot read it' };
  }
}

async function describeEntry(access: GitAccess, { record, state, session }: Entry): Promise<WorktreeInfo> {
  const { name, path, branch, repository, trashed } = record;
  const removed = state === 'trash' && trashed ? trashed.at : null;
  const git = access.gitIn(path).limitedTo(LISTING_PATIENCE_MS);
  const standing = state === 'trash' ? { landing: null, trouble: null } : await standingOrTrouble(access, git, record);
  const expires = removed && expiryOf(removed).toISOString();
  return { id: idOf(record), name, state, session, path, branch, repository, ...standing, removed, expires };
}

export async function listWorktrees(access: GitAccess, own: AgentRecord[]): Promise<WorktreeInfo[]> {
  const waiting = (await takeInventory(access, own)).entries();
  const listed: WorktreeInfo[] = [];
  const takeTurns = async (): Promise<void> => {
    for (const [index, entry] of waiting) listed[index] = await describeEntry(access, entry);
  };
  await Promise.all(Array.from({ length: LOOKS_AT_ONCE }, takeTurns));
  return listed;
}
