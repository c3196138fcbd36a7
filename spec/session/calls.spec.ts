import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DEFAULTS } from '../../lib/config/defaults';
import { CallRunner, CALLS } from '../../lib/host/call-runner';
import { isGuarded } from '../../lib/session/calls/guard';
import { TiledPanes } from '../../lib/panes/tiled-panes';
import { readRecord } from '../../lib/session/agent/record';

/** The user types to `cli`, beside `dangerous`. `shell` has a tab of its own. */
function context() {
  const panes = new TiledPanes({ scrollback: 0 });
  onTestFinished(() => panes.dispose());
  for (const id of ['cli', 'dangerous']) panes.open(id);
  panes.open('shell', { newTab: true });
  const find = (id: string) => ({
    id,
    adapter: { cli: id === 'shell' ? null : {} },
    info: { dangerous: id === 'dangerous', budget: id === 'cli' ? { unit: 'tokens', amount: 500 } : null },
    record: readRecord({ id, name: id, kind: 'claude', configured: id === 'configured', cwd: '/' }),
  });
  const session = { panes, find, agents: [], services: { config: DEFAULTS }, state: { save() {} } };
  return { session, host: { focusedAgents: () => ['cli'] } };
}

type Cases = [args: object, needs: string[]][];
const free: Cases = ['cli', 'dangerous', 'shell'].map((agent) => [{ agent, agents: [agent] }, []]);
const always = (...needs: string[]): Cases => free.map(([args]) => [args, needs]);
const launching: Cases = [
  [{ agent: 'cli' }, []],
  [{ agent: 'dangerous' }, ['dangerous']],
  [{ agent: 'shell' }, ['command']],
];

/** What an agent needs for each call, as docs/security.md has it. */
const RULES: Record<string, Cases> = {
  answer: always('answer'),
  apply: [...always('command'), [{ dryRun: true }, []]],
  changes: free,
  check: always('command'),
  lastCheck: free,
  sendCheck: [
    [{ agent: 'cli' }, []],
    [{ agent: 'dangerous' }, ['dangerous']],
    [{ agent: 'shell' }, ['shell']],
  ],
  init: always('command'),
  projectFile: free,
  // No setting allows it, so the call itself refuses every agent.
  trust: free,
  clis: free,
  commit: always('command'),
  compare: free,
  conversations: free,
  detach: free,
  diff: free,
  down: always('down'),
  reload: always('down', 'command'),
  explain: free,
  find: free,
  focus: always('keys'),
  history: free,
  interrupt: free,
  keep: [[{ agent: 'cli' }, ['command', 'rm']]],
  keys: always('keys'),
  last: free,
  layout: free,
  list: free,
  log: free,
  markReviewed: always('keys'),
  measure: free,
  startHelper: [
    [{ cli: 'codex', prompt: 'help', lead: true }, []],
    [{ cli: 'codex', prompt: '!ls' }, ['shell']],
  ],
  sleep: free,
  usage: free,
  merge: always('command'),
  mergePreview: free,
  moveToTab: [
    [{ agent: 'cli', tab: '2' }, ['keys']],
    [{ agent: 'dangerous', tab: '2' }, []],
  ],
  newTab: always('command'),
  pager: free,
  peek: free,
  comment: always('keys'),
  editor: always('command'),
  markSeen: always('keys'),
  putHunkBack: always('rm'),
  revertHunk: always('rm'),
  reviewNotes: free,
  sendComments: [
    [{ agent: 'cli' }, ['keys']],
    [{ agent: 'dangerous' }, ['keys', 'dangerous']],
  ],
  guest: always('command'),
  promptEditor: always('command'),
  pruneWorktrees: always('rm'),
  push: always('command'),
  queue: [
    ...free,
    [{ agent: 'dangerous', change: 'clear' }, []],
    [{ agent: 'cli', change: 'release' }, []],
    [{ agent: 'dangerous', change: 'release' }, ['dangerous']],
  ],
  redo: [...always('rm'), [{ agent: 'cli', dryRun: true }, []]],
  removalPreview: free,
  remove: always('rm'),
  renameTab: free,
  report: free,
  resize: free,
  restart: launching,
  restoreWorktree: always('rm'),
  retry: [
    [{ agent: 'cli' }, []],
    [{ agent: 'dangerous' }, ['dangerous']],
    [{ agent: 'shell' }, ['shell']],
  ],
  run: [
    [{ kind: 'claude', prompt: 'help', worktree: {} }, []],
    [{ kind: 'claude', prompt: '!ls' }, ['shell']],
    [{ kind: 'claude', prompt: '/permissions' }, ['keys']],
    [{ kind: 'claude', dangerous: true }, ['dangerous']],
    [{ kind: 'claude', args: ['--verbose'] }, ['dangerous']],
    [{ kind: 'claude', env: { A: '1' } }, ['dangerous']],
    [{ kind: 'command' }, ['command']],
    [{ kind: 'shell' }, ['command']],
  ],
  runRivals: [
    [{ kinds: ['claude', 'codex'], prompt: 'help' }, []],
    [{ kinds: ['claude'], count: 2, prompt: '!ls' }, ['shell']],
    [{ kinds: ['claude'], count: 2, dangerous: true }, ['dangerous']],
    [{ kinds: ['claude'], count: 2, args: ['--verbose'] }, ['dangerous']],
  ],
  search: free,
  seen: free,
  userCommand: always('command'),
  selectTab: always('keys'),
  send: [
    [{ agents: ['configured'], text: 'go on' }, []],
    [{ agents: ['configured'], text: 'go on', force: true }, ['keys']],
    [{ agents: ['cli'], text: 'hello' }, []],
    [{ agents: ['cli'], text: ' \x03!ls' }, ['shell']],
    [{ agents: ['cli'], text: '/permissions' }, ['keys']],
    [{ agents: ['cli', 'dangerous'], text: 'hello', whenDone: true }, ['dangerous']],
    [{ agents: ['shell'], text: 'ls' }, ['shell']],
  ],
  set: [
    ...free,
    [{ agent: 'dangerous', dangerous: false }, []],
    [{ agent: 'cli', dangerous: true }, ['dangerous']],
    [{ agent: 'cli', budget: { unit: 'tokens', amount: 400 } }, []],
    [{ agent: 'cli', budget: { unit: 'tokens', amount: 600 } }, ['dangerous']],
    [{ agent: 'cli', budget: { unit: 'dollars', amount: 5 } }, ['dangerous']],
    [{ agent: 'cli', budget: null }, ['dangerous']],
  ],
  show: always('keys'),
  split: always('command'),
  start: launching,
  stop: free,
  swap: [
    [{ agent: 'cli', other: 'dangerous' }, []],
    [{ agent: 'cli', other: 'shell' }, ['keys']],
  ],
  tile: free,
  turns: free,
  undo: [...always('rm'), [{ agent: 'cli', dryRun: true }, []]],
  up: free,
  update: [
    ...always('command'),
    [{ agent: 'cli', ask: true }, ['command']],
    [{ agent: 'dangerous', ask: true }, ['command', 'dangerous']],
  ],
  wait: free,
  worktrees: free,
  zoom: [
    [{ agent: 'cli' }, []],
    [{ agent: 'dangerous' }, ['keys']],
  ],
};

describe.each(Object.keys(CALLS))('the call %s', (name) => {
  it('has a decided rule for agents', () => {
    expect(RULES).toHaveProperty(name);
    const given = context();
    for (const [args, needs] of RULES[name]) {
      expect(CALLS[name].needs(args, given).filter(Boolean), JSON.stringify(args)).toEqual(needs);
    }
  });

  it('refuses an option that it does not know', () => {
    expect(CALLS[name].args.safeParse({ later: true }).error.issues).toContainEqual(
      expect.objectContaining({ code: 'unrecognized_keys' }),
    );
  });
});

it('guards a guest in the calls that the first release did not have, and in no others', () => {
  const guarded = Object.keys(CALLS).filter((name) => isGuarded('guest', name));
  expect(guarded).toEqual(expect.arrayContaining(['commit', 'guest', 'pruneWorktrees', 'push', 'update']));
  // The first release had 38 calls.
  expect(Object.keys(CALLS).length - guarded.length).toBe(38);
});

it('lets a read-only terminal make only the calls that read', async () => {
  const { session, host } = context();
  const runner = new CallRunner(session, host, { refresh() {} });
  const viewer = { role: 'viewer', caller: { env: {}, cwd: '/' } };
  expect(await runner.make('list', {}, viewer)).toEqual([]);
  for (const [name, { effect }] of Object.entries(CALLS)) {
    if (effect !== 'reads')
      await expect(runner.make(name, {}, viewer), name).rejects.toMatchObject({ code: 'read-only' });
  }
});

describe('a refusal that can reach the workspace', () => {
  const folders = ['session', 'agents', 'panes', 'git', 'ui'].map((folder) => `lib/${folder}`);
  const refusals = ts.sys.readDirectory('.', ['.ts'], [], folders).flatMap((file) => {
    const found: string[] = [];
    const visit = (node: ts.Node) => {
      const isMade = ts.isNewExpression(node) || ts.isCallExpression(node);
      if (isMade && /^(Refusal|wrongUsage)$/.test(node.expression.getText())) found.push(`${file}: ${node.getText()}`);
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest, true));
    return found;
  });

  it('names no command and no flag of nsq', () => {
    expect(refusals.length).toBeGreaterThan(50);
    expect(
      refusals.filter((text) => /`nsq |--(force|worktree|base|branch|cwd|into|request|squash)\b/.test(text)),
    ).toEqual([]);
  });
});
