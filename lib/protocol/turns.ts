// Turns and their changes, as scripts and the workspace see them. Fields are added, never changed.
import type { Turn } from '../status/types';
import type { AgentInfo } from './agent-info';
import type { Usage } from './usage';

export interface FileChange {
  /** From the top of the checkout. */
  path: string;
  /** Where a renamed file was. */
  oldPath: string | null;
  kind: 'added' | 'deleted' | 'modified' | 'renamed';
  added: number;
  removed: number;
  binary: boolean;
}

/** A turn as `nsq turns --json` prints it. Only the start of a long prompt is here. */
export interface TurnInfo extends Omit<Turn, 'source' | 'message'> {
  /** Null while it is under way, and if no checkpoints were taken. */
  changes: AgentInfo['changes'];
  undone: boolean;
  /** `inexact` if a file may have changed before a checkpoint had it, and `none` if it cannot be shown or undone. */
  checkpoint: 'exact' | 'inexact' | 'none';
  /** Why it is not exact, as a sentence. */
  problem: string | null;
  /** The first of the ignored or large files and folders that it may have changed. No checkpoint has them. */
  leftOut: string[];
  /** The agents that had a turn in the same folder meanwhile, and whose changes may be among its own. */
  overlapped: string[];
}

/** A turn in the list of an agent's turns. Its `context` is as the turn left it. */
export interface MeteredTurn extends TurnInfo {
  usage: Usage;
}

/** A rival as `nsq compare --json` prints it. */
export interface RivalInfo extends AgentInfo {
  /** Of its last turn. */
  outcome: Turn['outcome'];
  /** Of all its turns together. */
  seconds: number;
  /** Its whole final message. */
  message: string | null;
}

export function sizeOf(files: readonly FileChange[]): NonNullable<AgentInfo['changes']> {
  const sum = (field: 'added' | 'removed'): number => files.reduce((total, file) => total + file[field], 0);
  return { files: files.length, added: sum('added'), removed: sum('removed') };
}
