import { agents } from './agents';
import { DEFAULTS } from './defaults';
import { checkKeysDiffer, commands, directKeys, keys } from './keys';
import { type Config, GUARDED } from './types';
import {
  boolean,
  budget,
  duration,
  key,
  listOf,
  Mistake,
  number,
  oneOf,
  orOff,
  type Reader,
  shellCommand,
  table,
  text,
} from './values';

const pathInRepository: Reader<string> = (value, path) => {
  const pattern = text(value, path);
  if (pattern !== '' && !/^[/~]|(^|\/)\.\.(\/|$)/.test(pattern)) return pattern;
  throw new Mistake(path, 'must name files from the top of the repository, such as ".env" or "config/*.local".');
};

export const readWorktree = table(DEFAULTS.worktree, {
  copy: listOf(pathInRepository),
  setup: shellCommand,
  teardown: shellCommand,
});

const settings = table<Config>(DEFAULTS, {
  leader: key,
  theme: oneOf(['auto', 'dark', 'light']),
  scrollback: number(0, 1_000_000, 'whole number'),
  mouse: boolean,
  login_shell: boolean,
  silence: number(0.05, 86_400, 'number of seconds'),
  keys,
  direct_keys: directKeys,
  commands,
  sidebar: table(DEFAULTS.sidebar, { side: oneOf(['left', 'right']), width: number(12, 120, 'whole number') }),
  agents,
  notify: table(DEFAULTS.notify, {
    bell: boolean,
    title: boolean,
    terminal: boolean,
    desktop: boolean,
    command: shellCommand,
  }),
  worktree: readWorktree,
  checkpoints: table(DEFAULTS.checkpoints, {
    enabled: boolean,
    max_mb: number(1, 1_000_000, 'whole number'),
    // A hook is given up after 2.5 seconds.
    wait: number(0, 2, 'number of seconds'),
  }),
  usage: table(DEFAULTS.usage, {
    daily_budget: (value, path) => orOff(listOf(budget))(value, path) ?? [],
    status_line: boolean,
  }),
  retry: table(DEFAULTS.retry, { enabled: boolean, attempts: number(0, 100, 'whole number'), pause: duration }),
  sleep_after: orOff(duration),
  mcp: table(DEFAULTS.mcp, { max_agents: number(0, 100, 'whole number'), max_depth: number(0, 10, 'whole number') }),
  security: table(DEFAULTS.security, { allow: listOf(oneOf(GUARDED)) }),
});

export const readSettings: Reader<Config> = (value, path) => {
  const config = settings(value, path);
  checkKeysDiffer(config);
  return config;
};
