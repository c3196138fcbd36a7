import type { Request, Status, Turn } from '../status/types';

export const STATUSES: readonly Status[] = ['working', 'needs-you', 'finished', 'idle', 'failed', 'exited', 'stopped'];
export const CLI_KINDS = ['claude', 'codex', 'opencode'] as const;
export const KINDS = [...CLI_KINDS, 'command', 'shell'] as const;
export type CliKind = (typeof CLI_KINDS)[number];
export type Kind = (typeof KINDS)[number];

/** An agent as `nsq ls --json` prints it. Scripts rely on it: fields are added, never changed. */
export interface AgentInfo {
  id: string;
  name: string;
  /** One of `KINDS`, unless another version of nsq saved it. */
  kind: string;
  status: Status;
  detail: string | null;
  /** When the status began, in ISO 8601. */
  since: string;
  requests: Request[];
  cwd: string;
  pid: number | null;
  exitCode: number | null;
  conversation: string | null;
  /** What the running process really does. */
  dangerous: boolean;
  /** When dangerous mode ends by itself, in ISO 8601. */
  dangerousUntil: string | null;
  /** The next launch will differ. */
  restartNeeded: boolean;
  /** False until a CLI has sent its first hook or report. */
  heard: boolean;
  /** A standing limit, such as "hooks are off". */
  notice: string | null;
  /** The program that sends reports from a shell pane. It cannot be resumed. */
  guest: string | null;
  /** It finished, failed or was cut off, and nobody has looked since. */
  unread: boolean;
  /** The start of its final message. `nsq last` has all of it. */
  lastMessage: string | null;
  /** The turn that is under way, or else the last. Only the start of a long prompt is here. */
  turn: Omit<Turn, 'source' | 'message'> | null;
  /** Prompts that wait for the end of a turn. */
  queued: number;
  queueHeld: boolean;
  /** The main checkout of the repository that it works in. */
  repository: string | null;
  branch: string | null;
  /** Its own worktree, if nsq made one. */
  worktree: string | null;
  changes: { files: number; added: number; removed: number } | null;
  /** Files that another live agent has changed too. */
  collisions: { file: string; agent: string }[];
}

export interface SessionEvent {
  type: 'snapshot' | 'added' | 'changed' | 'removed';
  agent: AgentInfo;
}

export function isInTurn({ turn }: Pick<AgentInfo, 'turn'>): boolean {
  return turn !== null && turn.outcome === null;
}

export function isKind(kind: string): kind is Kind {
  return KINDS.some((each) => each === kind);
}

export function isCliKind(kind: string | undefined): kind is CliKind {
  return CLI_KINDS.some((each) => each === kind);
}
