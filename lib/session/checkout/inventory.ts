// Every worktree that nsq has made, in any session, and who has it.
import { basename, dirname } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { namesIn } from '../../git/files';
import { standingOf } from '../../git/landing';
import { idOf, type WorktreeRecord } from '../../git/records';
import { findCheckout } from '../../git/repository';
import { expiryOf, isInTrash } from '../../git/trash';
import type { Landing, WorktreeInfo } from '../../protocol/agent-info';
import { isSessionName, type SessionPaths, sessionPaths, sessionsFolder } from '../../protocol/paths';
import { readState } from '../../store/read-state';
import { living } from '../../system/process-table';
import { plainLine } from '../../text/plain';
import { type AgentRecord, readRecord } from '../agent/record';
import type { GitAccess } from './access';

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
    entries.set(worktree.path, { record: await access.recordOf(named), state: 'agent', session });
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

/** Null if its folder or its repository is gone. */
export async function landingOf(access: GitAccess, record: WorktreeRecord): Promise<Landing | null> {
  const git = access.gitIn(record.path);
  try {
    return (await findCheckout(git))?.top === record.path ? (await standingOf(git, record)).landing : null;
  } catch {
    access.work.signal.throwIfAborted();
    return null;
  }
}

export async function listWorktrees(access: GitAccess, own: AgentRecord[]): Promise<WorktreeInfo[]> {
  const listed: WorktreeInfo[] = [];
  for (const { record, state, session } of await takeInventory(access, own)) {
    const { name, path, branch, repository, trashed } = record;
    const removed = state === 'trash' && trashed ? trashed.at : null;
    const landing = state === 'trash' ? null : await landingOf(access, record);
    const expires = removed && expiryOf(removed).toISOString();
    listed.push({ id: idOf(record), name, state, session, path, branch, repository, landing, removed, expires });
  }
  return listed;
}
