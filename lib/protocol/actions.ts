export const TILINGS = ['grid', 'columns', 'rows', 'main'] as const;
export type Tiling = (typeof TILINGS)[number];

export const SIDES = ['left', 'right', 'up', 'down'] as const;
export type Side = (typeof SIDES)[number];

export const GROUPS = ['Move', 'Requests', 'Session', 'Agents', 'Review', 'Git', 'Layout'] as const;

export interface Action {
  /** Spelled by `keyName`. */
  keys: string[];
  help: string;
  group: (typeof GROUPS)[number];
  /** In the sidebar it only moves the selection, so its key acts at once. */
  selects?: true;
  /** For a moment after it, such a key needs no leader. */
  repeats?: true;
  /** It changes nothing, so a read-only terminal has it too. */
  looks?: true;
}

/** All that a key can do after the leader. The names are those of `[keys]` in the config. */
export const actions = {
  'pane-left': { keys: ['Left', 'h'], help: 'The pane on the left', group: 'Move', selects: true, looks: true },
  'pane-down': { keys: ['Down'], help: 'The pane below', group: 'Move', selects: true, looks: true },
  'pane-up': { keys: ['Up'], help: 'The pane above', group: 'Move', selects: true, looks: true },
  'pane-right': { keys: ['Right', 'l'], help: 'The pane on the right', group: 'Move', selects: true, looks: true },
  'select-next': { keys: ['j'], help: 'The next agent in the list', group: 'Move', selects: true, looks: true },
  'select-previous': { keys: ['k'], help: 'The agent before it', group: 'Move', selects: true, looks: true },
  'next-waiting': { keys: ['Tab'], help: 'Next agent that needs you', group: 'Move', looks: true },
  'go-to': { keys: [...'123456789'], help: 'Go to that agent', group: 'Move', looks: true },
  'go-to-number': { keys: ["'"], help: 'Type any agent number', group: 'Move', looks: true },
  'last-agent': { keys: [';'], help: 'Back to the previous agent', group: 'Move', looks: true },
  sidebar: { keys: ['w'], help: 'Focus the sidebar', group: 'Move', looks: true },
  filter: { keys: ['f'], help: 'Filter the sidebar', group: 'Move', looks: true },
  'enter-pane': { keys: ['Enter', 'Escape'], help: 'Back to the pane', group: 'Move', looks: true },

  inbox: { keys: ['e'], help: 'Inbox: what waits on you', group: 'Requests', looks: true },
  timeline: { keys: ['E'], help: 'Timeline: what has happened', group: 'Requests', looks: true },
  yes: { keys: ['y'], help: 'Answer yes', group: 'Requests' },
  always: { keys: ['a'], help: 'Answer yes, always', group: 'Requests' },
  no: { keys: ['n'], help: 'Answer no', group: 'Requests' },
  dangerous: { keys: ['d'], help: 'Dangerous mode on or off', group: 'Requests' },
  'dangerous-for': { keys: ['D'], help: 'Dangerous mode for a while', group: 'Requests' },

  'new-agent': { keys: ['c'], help: 'New agent', group: 'Agents' },
  send: { keys: ['s'], help: 'Send a prompt', group: 'Agents' },
  queue: { keys: ['S'], help: 'Queue a prompt for later', group: 'Agents' },
  'release-queue': { keys: ['u'], help: 'Release a held queue', group: 'Agents' },
  'clear-queue': { keys: ['U'], help: 'Clear the queue', group: 'Agents' },
  interrupt: { keys: ['i'], help: 'Interrupt', group: 'Agents' },
  restart: { keys: ['r'], help: 'Restart', group: 'Agents' },
  start: { keys: ['R'], help: 'Start a stopped agent', group: 'Agents' },
  stop: { keys: ['x'], help: 'Stop', group: 'Agents' },
  sleep: { keys: ['Z'], help: 'Put it to sleep', group: 'Agents' },
  budget: { keys: ['B'], help: 'Set its budget', group: 'Agents' },
  remove: { keys: ['X'], help: 'Remove', group: 'Agents' },
  rename: { keys: [','], help: 'Rename the agent', group: 'Agents' },

  'copy-mode': { keys: ['['], help: 'Copy mode', group: 'Review', looks: true },
  search: { keys: ['/'], help: 'Search pane and conversation', group: 'Review', looks: true },
  paste: { keys: [']'], help: 'Paste what was last copied', group: 'Review' },
  history: { keys: ['v'], help: 'Read the conversation', group: 'Review' },
  diff: { keys: ['g'], help: 'Review its changes', group: 'Review', looks: true },

  commit: { keys: ['C'], help: 'Commit its work', group: 'Git' },
  merge: { keys: ['G'], help: 'Merge its worktree', group: 'Git' },
  push: { keys: ['P'], help: 'Push, open a pull request', group: 'Git' },
  update: { keys: ['F'], help: 'Update from its target', group: 'Git' },
  worktrees: { keys: ['W'], help: 'Worktrees and the trash', group: 'Git', looks: true },
  project: { keys: ['A'], help: 'Trust and apply nsq.toml', group: 'Git' },
  check: { keys: ['V'], help: 'Run the check, or read it', group: 'Git' },
  'send-check': { keys: ['!'], help: 'Send it the failed check', group: 'Git' },

  'split-right': { keys: ['|'], help: 'Split right: a new shell', group: 'Layout' },
  'split-down': { keys: ['-'], help: 'Split down: a new shell', group: 'Layout' },
  zoom: { keys: ['z'], help: 'Zoom the pane', group: 'Layout' },
  'next-tiling': { keys: ['Space'], help: 'Next tiling', group: 'Layout' },
  'resize-left': { keys: ['H'], help: 'Move its border left', group: 'Layout', repeats: true },
  'resize-down': { keys: ['J'], help: 'Move its border down', group: 'Layout', repeats: true },
  'resize-up': { keys: ['K'], help: 'Move its border up', group: 'Layout', repeats: true },
  'resize-right': { keys: ['L'], help: 'Move its border right', group: 'Layout', repeats: true },
  'swap-previous': { keys: ['{'], help: 'Swap with the pane before', group: 'Layout' },
  'swap-next': { keys: ['}'], help: 'Swap with the next pane', group: 'Layout' },
  'new-tab': { keys: ['t'], help: 'New tab', group: 'Layout' },
  'previous-tab': { keys: ['<'], help: 'Previous tab', group: 'Layout', looks: true },
  'next-tab': { keys: ['>'], help: 'Next tab', group: 'Layout', looks: true },
  'move-to-tab': { keys: ['m'], help: 'Move the pane to a tab', group: 'Layout' },
  'rename-tab': { keys: ['T'], help: 'Rename the tab', group: 'Layout' },
  'toggle-sidebar': { keys: ['b'], help: 'Hide or show the sidebar', group: 'Layout', looks: true },

  help: { keys: ['?'], help: 'Help', group: 'Session', looks: true },
  usage: { keys: ['$'], help: 'Usage, limits and memory', group: 'Session', looks: true },
  palette: { keys: [':'], help: 'Command palette', group: 'Session', looks: true },
  redraw: { keys: ['C-l'], help: 'Draw the screen again', group: 'Session', looks: true },
  detach: { keys: ['q'], help: 'Detach this terminal', group: 'Session', looks: true },
  'shut-down': { keys: ['Q'], help: 'Shut the session down', group: 'Session' },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof actions;
