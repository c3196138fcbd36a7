import type { BuiltInCli } from '../protocol/clis';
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

/** The arguments with which a CLI that has no adapter is asked for each thing. Empty where it cannot be. */
export interface CliWords {
  /** `{prompt}` stands for the first prompt. */
  prompt: string[];
  resume: string[];
  dangerous: string[];
}

export interface CliSettings {
  command: string[];
  args: string[];
  /** Only for agents that were started with no adapter. */
  words?: CliWords;
}

/** The user's file with every default filled in. Keys are spelled by `keyName`. */
export interface Config {
  leader: string;
  theme: 'auto' | 'dark' | 'light';
  scrollback: number;
  mouse: boolean;
  login_shell: boolean;
  /** Seconds without output after which a plain command is finished. */
  silence: number;
  /** The keys of each action that the user bound anew, by its name in the table of actions. They beat the defaults. */
  keys: Record<string, string[]>;
  /** As `keys`, for those that need no leader. */
  direct_keys: Record<string, string[]>;
  commands: Record<string, UserCommand>;
  /** A null width fits itself to the terminal. */
  sidebar: { side: 'left' | 'right'; width: number | null };
  /** By name: those that are built in, and then the user's own. */
  agents: Record<BuiltInCli, CliSettings> & Record<string, CliSettings>;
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
  agents: { name: string; cli: BuiltInCli; prompt: string | null; model: string | null; worktree: boolean }[];
}
