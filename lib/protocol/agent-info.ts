import type { Request, Status, Turn } from '../status/types';
import type { Budget, Usage } from './usage';

export const STATUSES: readonly Status[] = ['working', 'needs-you', 'finished', 'idle', 'failed', 'exited', 'stopped'];

/** Where the work in a worktree stands against the branch that it goes to. */
export interface Landing {
  state: 'empty' | 'unmerged' | 'conflicts' | 'pushed' | 'merged';
  /** Its own commits that the branch lacks, and the branch's commits that it lacks. */
  ahead: number;
  behind: number;
  /** The first files that a merge would conflict in. Null where git is too old to tell. */
  conflicts: readonly string[] | null;
}

/** What only a worktree has, and would go with it. */
export interface Losses {
  uncommitted: string[];
  /** Each as its short id and subject. */
  commits: string[];
  ignored: string[];
  /** Inner repositories with commits that are nowhere else. */
  repositories: string[];
}

/** A worktree as `nsq worktrees --json` prints it. */
export interface WorktreeInfo {
  /** The name of its folder, which no other has. */
  id: string;
  /** Its agent's name, or the one that its agent had. */
  name: string;
  state: 'agent' | 'left-over' | 'trash';
  /** Its agent's session. */
  session: string | null;
  path: string;
  branch: string;
  repository: string;
  /** Null in the trash, or if there is `trouble`. */
  landing: Landing | null;
  /** Why git cannot tell where it stands, in a few words. */
  trouble: string | null;
  /** When it went to the trash, and when it is deleted from there, in ISO 8601. */
  removed: string | null;
  expires: string | null;
}

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** Null until gh has answered, and while it fails to. */
  checks: 'none' | 'pending' | 'passing' | 'failing' | null;
}

/** How the project's check stands for the files that an agent has now. */
export interface CheckInfo {
  state: 'running' | 'passed' | 'failed';
  /** Null while it runs, and if it took too long. */
  exitCode: number | null;
  /** The branch that a merge tried its work on. Null for a check of its own folder. */
  mergedWith: string | null;
}

export type LimitCause = 'rate limit' | 'overload';

/** The limit that the last turn ended on. */
interface LimitInfo {
  cause: LimitCause;
  /** ISO 8601. Null if the CLI gave no time. */
  resetsAt: string | null;
  /** Null if the turn will not be carried on. */
  carriedOnBy: 'nsq' | 'cli' | null;
  /** How many times in a row nsq has carried it on so far. */
  retries: number;
}

/** An agent as `nsq ls --json` prints it. Scripts rely on it: fields are added, never changed. */
export interface AgentInfo {
  id: string;
  name: string;
  /** What the sidebar calls it, from 1, for as long as it exists. Null if no host has loaded it since it had none. */
  number: number | null;
  /** Its task in a line: the conversation's title, or else its first prompt; or a plain command's words. */
  title: string | null;
  /** `command`, `shell`, or the name of an agent CLI. */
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
  /** What runs in a shell pane: an agent CLI that was typed there, or any program that sends reports. */
  guest: string | null;
  /** The agent CLI that nsq follows here: the kind, or a shell's guest. */
  cli: string | null;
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
  /** It has the tools of `nsq mcp`. */
  lead: boolean;
  /** The id of the agent that started it, which may have been removed since. */
  startedBy: string | null;
  /** The name that it shares with its rivals, until one of them is kept. */
  contest: string | null;
  /** The one that nsq opened or found for its branch. */
  pullRequest: PullRequest | null;
  changes: { files: number; added: number; removed: number } | null;
  /** Null without a worktree, and until git has looked. */
  landing: Landing | null;
  /** Files that another live agent has changed too. `conflicts` is null in a shared folder, and where git is too old. */
  collisions: { file: string; agent: string; conflicts: boolean | null }[];
  /** The first of the ten ports of its checkout, which it has as NSQ_PORT. */
  port: number | null;
  /** A plain command that is meant to keep running. */
  service: boolean;
  /** Where a service listens. */
  url: string | null;
  check: CheckInfo | null;
  /** All that it has spent. Null if no agent CLI has run in it. */
  usage: Usage | null;
  limit: LimitInfo | null;
  /** When nsq carries on the turn that a limit has ended, in ISO 8601. */
  retryAt: string | null;
  /** Its queue waits for a limit that another agent of its account has reached. */
  queueWaits: boolean;
  budget: Budget | null;
  /** Which budget keeps it from working: its own, or the session's for the day. */
  overBudget: 'own' | 'daily' | null;
  /** Its process has been ended to save memory. A key or a prompt wakes it. */
  asleep: boolean;
  /** The bytes that its processes hold. Only `nsq ls --json` measures it. */
  memory: number | null;
}

export interface SessionEvent {
  type: 'snapshot' | 'added' | 'changed' | 'removed';
  agent: AgentInfo;
}

export function isInTurn({ turn }: Pick<AgentInfo, 'turn'>): boolean {
  return turn !== null && turn.outcome === null;
}

/** A service that runs has the status `idle`, since it has no turns. People are shown "running". */
export function isServing({ service, status }: AgentInfo): boolean {
  return service && status === 'idle';
}
