import type { CliKind } from '../protocol/agent-info';
import type { Budget } from '../protocol/usage';

/** What an agent CLI may not do from its own pane unless the config allows it. */
export const GUARDED = ['answer', 'keys', 'shell', 'command', 'dangerous', 'rm', 'down'] as const;
export type Guarded = (typeof GUARDED)[number];

/** A program of the user's that a key opens. */
export interface UserCommand {
  run: string[];
  open: 'popup' | 'right' | 'down' | 'tab';
  /** Its keys after the leader, and those that need none. */
  key: string[];
  direct_key: string[];
}

/** The user's file with every default filled in. Keys are spelled by `keyName`. */
export interface Config {
  leader: string;
  theme: 'auto' | 'dark' | 'light';
  scrollback: number;
  mouse: boolean;
  /** Seconds without output after which a plain command is finished. */
  silence: number;
  /** The keys of each action that the user bound anew, by its name in the table of actions. They beat the defaults. */
  keys: Record<string, string[]>;
  /** As `keys`, for those that need no leader. */
  direct_keys: Record<string, string[]>;
  commands: Record<string, UserCommand>;
  /** A null width fits itself to the terminal. */
  sidebar: { side: 'left' | 'right'; width: number | null };
  agents: Record<CliKind, { command: string[]; args: string[] }>;
  notify: { bell: boolean; title: boolean; terminal: boolean; desktop: boolean; command: string[] | null };
  worktree: { copy: string[]; setup: string[] | null; teardown: string[] | null };
  /** `wait` is how many seconds a turn may be held up for its checkpoint. */
  checkpoints: { enabled: boolean; max_mb: number; wait: number };
  usage: { daily_budget: Budget[]; status_line: boolean };
  /** `pause` is the first, in milliseconds. */
  retry: { enabled: boolean; attempts: number; pause: number };
  /** In milliseconds. Null is never. */
  sleep_after: number | null;
  mcp: { max_agents: number; max_depth: number };
  security: { allow: Guarded[] };
}

/** A repository's `nsq.toml` with every default filled in. A command is a list of words. */
export interface ProjectSettings {
  check: string[] | null;
  /** Null leaves the user's own in force. */
  worktree: Config['worktree'] | null;
  services: { name: string; command: string[]; worktrees: boolean }[];
  agents: { name: string; cli: CliKind; prompt: string | null; model: string | null; worktree: boolean }[];
}
