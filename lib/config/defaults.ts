import { BUILT_IN_CLIS } from '../protocol/clis';
import type { CliSettings, Config } from './types';

export const DEFAULTS: Readonly<Config> = {
  leader: 'C-]',
  theme: 'auto',
  scrollback: 10_000,
  mouse: true,
  // As the system's own terminal does.
  login_shell: process.platform === 'darwin',
  silence: 2.5,
  keys: {},
  direct_keys: {},
  commands: {},
  sidebar: { side: 'left', width: null },
  agents: Object.fromEntries(
    BUILT_IN_CLIS.map((kind): [string, CliSettings] => [kind, { command: [kind], args: [] }]),
  ) as Config['agents'],
  notify: { bell: true, title: true, terminal: true, desktop: true, command: null },
  worktree: { copy: [], setup: null, teardown: null },
  checkpoints: { enabled: true, max_mb: 2000, wait: 0.25 },
  usage: { daily_budget: [], status_line: true },
  retry: { enabled: true, attempts: 8, pause: 30_000 },
  sleep_after: null,
  mcp: { max_agents: 5, max_depth: 2 },
  security: { allow: [] },
};
