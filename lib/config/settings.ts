import { actions } from '../protocol/actions';
import type { CliKind } from '../protocol/agent-info';
import { DEFAULTS } from './defaults';
import { type Config, GUARDED } from './types';
import {
  boolean,
  key,
  listOf,
  Mistake,
  number,
  oneOf,
  program,
  type Reader,
  shellCommand,
  table,
  text,
  words,
} from './values';

const bindings: Reader<Config['keys']> = (value, path) => {
  const readers = Object.fromEntries(Object.keys(actions).map((action) => [action, listOf(key)]));
  const keys = table<Config['keys']>({}, readers)(value, path);
  const taken = new Map<string, string>();
  for (const [action, spellings] of Object.entries(keys)) {
    for (const spelling of new Set(spellings)) {
      const other = taken.get(spelling);
      if (other)
        throw new Mistake(
          [...path, action],
          `takes "${spelling}", and so does "${other}". Give one of them another key.`,
        );
      taken.set(spelling, action);
    }
  }
  return keys;
};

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

const cli = (kind: CliKind): Reader<Config['agents'][CliKind]> =>
  table(DEFAULTS.agents[kind], { command: program, args: words });

export const readSettings = table<Config>(DEFAULTS, {
  leader: key,
  theme: oneOf(['auto', 'dark', 'light']),
  scrollback: number(0, 1_000_000, 'whole number'),
  mouse: boolean,
  silence: number(0.05, 86_400, 'number of seconds'),
  keys: bindings,
  sidebar: table(DEFAULTS.sidebar, { side: oneOf(['left', 'right']), width: number(12, 120, 'whole number') }),
  agents: table(DEFAULTS.agents, { claude: cli('claude'), codex: cli('codex'), opencode: cli('opencode') }),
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
  security: table(DEFAULTS.security, { allow: listOf(oneOf(GUARDED)) }),
});
