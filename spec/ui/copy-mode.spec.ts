import { expect, it } from 'vitest';
import { looks } from '../support/screens';
import { Glass, LEADER, stage } from './support/stage';

const TEXT = ['alpha beta.gamma', '  日本語 wide', 'x'.repeat(50) + 'needle across the wrap', 'Needle last', '$ '].join(
  '\r\n',
);

async function withText(text = TEXT) {
  const world = stage();
  const glass = await world.attach(new Glass({ cols: 80, rows: 24 }));
  await world.print('api', text);
  return { world, glass };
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
  const { world, glass } = await withText();
  await glass.type(`${LEADER}[`, keys, 'y');
  expect([glass.clipboard, world.received.api]).toEqual([expected, '']);
  expect(glass.statusLine).toContain('PANE');
});

it('searches all 10,000 lines of scrollback, and highlights each match on screen', async () => {
  const lines = Array.from({ length: 10_020 }, (_, index) => (index < 2 ? 'the first' : `line ${index}`));
  const { glass } = await withText(lines.join('\r\n'));
  await glass.type(`${LEADER}/`, 'first\r');
  const marked = looks(glass.xterm, { x: 26, y: 2, cols: 54, rows: 21 }).map(
    (row) => row.match(/Inverse/g)?.length ?? 0,
  );
  expect([glass.lines[1], marked.filter(Boolean)]).toEqual([expect.stringContaining('9999/9999'), [5, 5]]);
});

it('says when there is no match, and keeps the text', async () => {
  const { glass } = await withText();
  await glass.type(`${LEADER}/`, 'no(pe\r');
  expect(glass.screen).toMatch(/no\(pe.*\n.*No match/);
});

it('holds still while output arrives, and shows it on leaving', async () => {
  const { world, glass } = await withText();
  await glass.type(`${LEADER}[`);
  const { screen } = glass;
  await world.print('api', '\x1b[3Jflood\r\n'.repeat(100));
  expect(glass.screen).toBe(screen);
  await glass.type('q');
  expect(glass.screen).toContain('flood');
});

it('pastes what was last copied', async () => {
  const { world, glass } = await withText();
  await glass.type(`${LEADER}[gvey${LEADER}]`);
  expect(world.received.api).toBe('alpha');
});
