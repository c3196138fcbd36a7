import { expect, it } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { fakeSession, FakeTerminal, LEADER, pass } from './support/fake-session';

const PAUSE_MS = 1100;
const FILE = { top: '/shop', file: '/shop/nsq.toml', standing: 'new', trustedText: null, shown: 'one' };

async function workspace(answers = {}, fields = {}) {
  const session = fakeSession([]);
  session.add('api', fields);
  Object.assign(session.answers, answers);
  const terminal = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }));
  const press = async (key: string) => {
    await pass(PAUSE_MS);
    await terminal.type(key);
  };
  const made = (name: string) => session.calls.flatMap(([each, args]) => (each === name ? [args] : []));
  return { session, terminal, press, made };
}

it('a service shows as running, and its address is a link', async () => {
  const { terminal } = await workspace({}, { kind: 'command', service: true, url: 'http://localhost:20010' });
  expect(terminal.screen).toMatch(/running[^]*localhost:20010/);
  expect(terminal.raw).toMatch(/\x1b\]8;;http:\/\/localhost:20010\x1b\\(\x1b\[[\d;:]*m)*localhost:20010/);
});

it("a muted pane, as a service's is, does not ring the bell", async () => {
  const { session, terminal } = await workspace();
  for (const muted of [true, false]) {
    session.panes.open('api').muted = muted;
    await pass(PAUSE_MS);
    terminal.raw = '';
    await session.print('api', '\x07');
    expect(terminal.raw.includes('\x07')).toBe(!muted);
  }
});

it('a file is trusted only with its end on screen, and only as it was shown', async () => {
  const text = `${'\n'.repeat(25)}check = "hidden below"`;
  const { terminal, press, made } = await workspace({ projectFile: () => ({ ...FILE, text }) });
  await terminal.type(LEADER, 'A');
  expect(terminal.screen).not.toContain('hidden below');
  await press('y');
  expect(made('trust')).toEqual([]);
  await press(' ');
  expect(terminal.screen).toContain('hidden below');
  await press('y');
  expect(made('trust')).toEqual([{ cwd: '/shop', shown: 'one' }]);
});

it('a file that is not trusted opens over the dialog that needs it, and a repeated key does not trust it', async () => {
  const { terminal, press, made } = await workspace({
    check: () => Promise.reject(new Refusal('project-untrusted', 'It has changed.', { folder: '/shop' })),
    projectFile: () => ({ ...FILE, standing: 'changed', trustedText: '# ours', text: '# ours\ncheck = "new"' }),
  });
  await terminal.type(LEADER, 'V', 'y', 'y');
  expect(terminal.screen).toMatch(/│ {3}# ours .*\n.*│ \+ check = "new"/);
  expect(made('trust')).toEqual([]);
  await press('y');
  expect(made('trust')).toHaveLength(1);
  expect(terminal.screen).toContain('Check of api');
});

it('asks whether to do without a file that has gone', async () => {
  const { terminal } = await workspace({
    check: () => Promise.reject(new Refusal('project-file-gone', 'It has gone.', { folder: '/shop' })),
    projectFile: () => ({ ...FILE, standing: 'missing', trustedText: 'check = "old"', text: null }),
  });
  await terminal.type(LEADER, 'V');
  expect(terminal.screen).toContain('/shop/nsq.toml has gone since you trusted it');
});
