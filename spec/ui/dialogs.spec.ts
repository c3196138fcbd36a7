import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DEFAULTS } from '../../lib/config/defaults';
import { Refusal } from '../../lib/errors/refusal';
import { actions } from '../../lib/protocol/actions';
import { parseKey } from '../../lib/protocol/keys';
import { unlessStalled } from '../../lib/system/stalling-paths';
import { COPY_KEYS } from '../../lib/ui/copy/copy-keys';
import { completeFolder } from '../../lib/ui/dialogs/folders';
import { TextField } from '../../lib/ui/dialogs/text-field';
import { Keymap, keyLabel } from '../../lib/ui/input/keymap';
import { scratchFolder } from '../support/scratch';
import { FakeTerminal, LEADER, fakeSession } from './support/fake-session';

describe('a text field edits as readline does', () => {
  it.each([
    ['C-a X', 'Xgit commit src/a.ts 👍🏽'],
    ['BSpace BSpace', 'git commit src/a.ts'],
    ['C-w C-w', 'git commit '],
    ['M-BSpace', 'git commit src/a.'],
    ['C-a M-f M-d', 'git src/a.ts 👍🏽'],
    ['M-b M-b C-k', 'git commit src/'],
    ['Left C-u End C-y', '👍🏽git commit src/a.ts '],
    ['Home C-f C-d Delete', 'g commit src/a.ts 👍🏽'],
  ])('%s', (keys, expected) => {
    const field = new TextField('git commit src/a.ts 👍🏽');
    for (const key of keys.split(' ')) field.key(parseKey(key));
    expect(field.text).toBe(expected);
  });

  it('and keeps its cursor in sight', () => {
    expect(new TextField('a long 日本語').view(8)).toEqual({ text: ' 日本語 ', cursor: 7 });
  });
});

it('completes folders, and only folders', async () => {
  const home = scratchFolder();
  for (const folder of ['shop front', 'shop-api', 'notes', '.hidden']) mkdirSync(join(home, folder));
  writeFileSync(join(home, 'notes.txt'), '');
  const complete = (typed: string) => completeFolder(typed, { cwd: home, env: { HOME: home } });
  expect(await complete('~/n')).toEqual({ text: '~/notes/', choices: [] });
  expect(await complete('s')).toEqual({ text: 'shop', choices: ['shop front/', 'shop-api/'] });
  expect((await complete('~')).choices).toHaveLength(3);
  expect(await complete('/no/such')).toEqual({ text: '/no/such', choices: [] });
});

it('completion says that a folder does not answer, also behind a link', async () => {
  const home = scratchFolder();
  const mount = join(home, 'mount');
  symlinkSync(scratchFolder(), mount);
  await unlessStalled(mount, () => new Promise((resolve) => onTestFinished(() => resolve(null))), 1).catch(() => {});
  for (const typed of ['mount/', 'mo'])
    await expect(completeFolder(typed, { cwd: home, env: {} })).rejects.toThrow(`${mount} does not answer`);
});

it('the new-agent dialog shows what is on PATH, keeps its fields through a refusal, and goes to the agent', async () => {
  const session = fakeSession();
  session.answers.run = ({ name }) =>
    name === 'api' ? Promise.reject(new Refusal('name-taken', 'That name is taken.')) : session.add(name);
  const terminal = await session.attach();
  await terminal.type(`${LEADER}c`);
  expect(terminal.screen).toContain('Not on PATH: OpenCode');
  await terminal.type('\x1b[C\tapi\t\t', '\x1b[200~fix\rit\x1b[201~', '\t \t\t \r');
  expect(terminal.screen).toMatch(/fix.*\n.* it [^]*That name is taken/);
  await terminal.type('\x1b[Z'.repeat(5), '2\rhello');
  expect(session.calls.at(-1)).toEqual([
    'run',
    { kind: 'codex', name: 'api2', cwd: '/home/ada/shop', prompt: 'fix\nit', worktree: {}, dangerous: true },
  ]);
  expect(session.received.api2).toBe('hello');
});

it.each([
  ['sone\ntwo\r', ['send', { agents: ['api'], text: 'one\ntwo', whenDone: false }]],
  ['Slater\r', ['send', { agents: ['api'], text: 'later', whenDone: true }]],
  [',\x15web\r', ['set', { agent: 'api', name: 'web' }]],
  ['Dsoon\r\x151h30m\r', ['set', { agent: 'api', dangerous: true, forMs: 5_400_000 }]],
  [':interr\r', ['interrupt', { agent: 'api' }]],
  [':start\r', ['start', { agent: 'api' }]],
])('the leader and %j make one call', async (keys, call) => {
  const session = fakeSession();
  await (await session.attach()).type(LEADER + keys);
  expect(session.calls).toEqual([call]);
});

it('tabs are renamed, and panes moved, swapped, zoomed and tiled, by key', async () => {
  const session = fakeSession(['api', 'docs', 'web']);
  const terminal = await session.attach();
  await terminal.type(`${LEADER}Tmain\r`, `${LEADER}mreview\r`);
  expect([terminal.lines[0], session.panes.visible()]).toEqual([expect.stringMatching(/1 main {2}2 review/), ['api']]);
  await terminal.type(`${LEADER}:go to web\r`, `${LEADER}{`, `${LEADER} `);
  expect(terminal.lines[1]).toMatch(/━ web .*─ docs /);
  await terminal.type(`${LEADER}z`);
  expect([terminal.lines[1], session.sizeOf('web').cols]).toEqual([expect.stringContaining('zoom'), 74]);
});

it('help shows every action, at 80x24 too', async () => {
  const terminal = await fakeSession().attach(new FakeTerminal({ cols: 80, rows: 24 }));
  let seen = '';
  for (const key of [`${LEADER}?`, ' ', ' ']) seen += await terminal.type(key).then(() => terminal.screen);
  expect(Object.values(actions).filter(({ help }) => !seen.includes(help))).toEqual([]);
});

describe('docs/keys.md', () => {
  const page = readFileSync('docs/keys.md', 'utf8');
  const rowsOf = (heading: string) =>
    page
      .split(`\n## ${heading}\n`)[1]
      .split('\n## ')[0]
      .split('\n')
      .filter((line) => line.startsWith('| `'));
  const cell = (labels: string[]) => labels.map((label) => `\`${label.replace('|', '\\|')}\``).join(' ');

  it('has each action with its keys and its name, and no key is bound twice', () => {
    const keymap = new Keymap(DEFAULTS);
    const expected = Object.entries(actions).map(
      ([name, { help }]) => `| ${cell(keymap.labels(name as never).split(' '))} | ${help} | \`${name}\` |`,
    );
    expect(rowsOf('After the leader').sort()).toEqual(expected.sort());
    const keys = Object.values(actions).flatMap((action) => action.keys);
    expect(new Set(keys).size).toBe(keys.length);
  });

  it('has each key of copy mode', () => {
    expect(rowsOf('Copy mode')).toEqual(COPY_KEYS.map(({ keys, help }) => `| ${cell(keys.map(keyLabel))} | ${help} |`));
  });
});
