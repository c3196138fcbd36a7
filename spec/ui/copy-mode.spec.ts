import { expect, it } from 'vitest';
import { looks } from '../support/screens';
import { FakeTerminal, LEADER, fakeSession } from './support/fake-session';

const TEXT = ['alpha beta.gamma', '  日本語 wide', 'x'.repeat(50) + 'needle across the wrap', 'Needle last', '$ '].join(
  '\r\n',
);

async function withText(text = TEXT) {
  const session = fakeSession();
  const terminal = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }));
  await session.print('api', text);
  return { session, terminal };
}

it.each([
  ['gve', 'alpha'],
  ['gwvE', 'beta.gamma'],
  ['g$bv$', 'gamma'],
  ['gj^vll', '日本語'],
  ['g\x1b[B\x1b[C\x1b[C \x1b[F', '日本語 wide'],
  ['gVj', 'alpha beta.gamma\n  日本語 wide'],
  ['gjjV', `${'x'.repeat(50)}needle across the wrap`],
  ['gll\x16jl', 'pha\n日本'],
  ['?needle\rve', 'Needle'],
  ['?needle\rnvE', 'needle'],
  ['g/Needle\rv$', 'Needle last'],
  ['/a.g\rvll', 'a.g'],
])('the keys %j and y copy %j', async (keys, expected) => {
  const { session, terminal } = await withText();
  await terminal.type(`${LEADER}[`, keys, 'y');
  expect([terminal.clipboard, session.received.api]).toEqual([expected, '']);
  expect(terminal.statusLine).toContain('PANE');
});

it('searches all 10,000 lines of scrollback, and highlights each match on screen', async () => {
  const lines = Array.from({ length: 10_020 }, (_, index) => (index < 2 ? 'the first' : `line ${index}`));
  const { terminal } = await withText(lines.join('\r\n'));
  await terminal.type(`${LEADER}/`, 'first\r');
  const marked = looks(terminal.xterm, { x: 26, y: 2, cols: 54, rows: 21 }).map(
    (row) => row.match(/Inverse/g)?.length ?? 0,
  );
  expect([terminal.lines[1], marked.filter(Boolean)]).toEqual([expect.stringContaining('9999/9999'), [5, 5]]);
});

it('says when there is no match, and keeps the text', async () => {
  const { terminal } = await withText();
  await terminal.type(`${LEADER}/`, 'no(pe\r');
  expect(terminal.screen).toMatch(/no\(pe[^]*No match. It is not a regular expression either/);
});

it('holds still while output arrives, and shows it on leaving', async () => {
  const { session, terminal } = await withText();
  await terminal.type(`${LEADER}[`);
  const { screen } = terminal;
  await session.print('api', '\x1b[3Jflood\r\n'.repeat(100));
  expect(terminal.screen).toBe(screen);
  await terminal.type('q');
  expect(terminal.screen).toContain('flood');
});

it('pastes what was last copied', async () => {
  const { session, terminal } = await withText();
  await terminal.type(`${LEADER}[gvey${LEADER}]`);
  expect(session.received.api).toBe('alpha');
});
