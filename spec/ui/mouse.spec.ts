import { describe, expect, it } from 'vitest';
import { Glass, LEADER, pass, request, stage } from './support/stage';

async function sideBySide(config = {}) {
  const world = stage(['left'], config);
  const glass = await world.attach(new Glass({ cols: 107, rows: 20 }));
  world.add('right', {}, { beside: { id: 'left', side: 'right' } });
  await pass();
  return { world, glass };
}

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\r\n`).join('');

it('a click chooses a pane, a sidebar row, a tab or the inbox', async () => {
  const { world, glass } = await sideBySide();
  world.add('far', {}, { tab: 'review' });
  await world.ask('left', request());
  await glass.click(90, 10);
  expect(glass.statusLine).toMatch(/PANE {2}right/);
  await glass.click(...glass.find('review'));
  expect(glass.statusLine).toMatch(/PANE {2}far/);
  await glass.click(...glass.find('npm test'));
  expect(glass.statusLine).toMatch(/PANE {2}left/);
  await glass.click(...glass.find('1 needs you'));
  expect(glass.statusLine).toMatch(/INBOX/);
});

describe('a dragged border follows the pointer, and the panes are resized once, at the release', () => {
  it('between columns', async () => {
    const { world, glass } = await sideBySide();
    const pane = world.panes.pane('left');
    const { revision } = pane;
    await glass.mouse('press', 66, 8);
    for (const x of [70, 200, 55, 50]) await glass.mouse('drag', x, 8).then(() => pass(500));
    expect([glass.lines[8].indexOf('│', 26), pane.revision]).toEqual([50, revision]);
    await glass.mouse('release', 50, 8);
    await pass(500);
    expect([world.sizeOf('left').cols, world.sizeOf('right').cols, pane.revision]).toEqual([24, 56, revision + 1]);
  });

  it('between rows', async () => {
    const { world, glass } = await sideBySide();
    world.add('low', {}, { beside: { id: 'right', side: 'down' } });
    await pass();
    await glass.mouse('press', ...glass.find('─ low'));
    await glass.mouse('drag', 90, 14);
    await glass.mouse('release', 90, 14);
    expect([glass.find('━ low')[1], world.sizeOf('low').rows]).toEqual([14, 4]);
  });
});

it('a held resize key resizes once, when it settles', async () => {
  const { world, glass } = await sideBySide();
  const { revision } = world.panes.pane('left');
  await glass.type(`${LEADER}L`, 'L', 'L');
  await pass(500);
  expect([world.sizeOf('left').cols, world.panes.pane('left').revision]).toEqual([52, revision + 1]);
});

describe('the wheel', () => {
  it('goes through scrollback, holds still while output arrives, and ends at the bottom', async () => {
    const { world, glass } = await sideBySide();
    await world.print('left', numbered(100));
    for (let turn = 0; turn < 2; turn++) await glass.mouse('up', 30, 5);
    await world.print('left', 'newer\r\n'.repeat(5));
    expect([glass.lines[1], glass.lines[2]]).toEqual([
      expect.stringContaining('6/84'),
      expect.stringContaining('│line 79 '),
    ]);
    for (let turn = 0; turn < 2; turn++) await glass.mouse('down', 30, 5);
    expect(glass.screen).toMatch(/newer[^]*PANE/);
  });

  it('is arrow keys for a pager that has not asked for the mouse', async () => {
    const { world, glass } = await sideBySide();
    await world.print('right', '\x1b[?1049h\x1b[?1h');
    await glass.mouse('down', 90, 5);
    expect(world.received.right).toBe('\x1bOB'.repeat(3));
  });
});

describe('selecting copies', () => {
  it('a drag, within one pane, with wrapped rows as one line', async () => {
    const { world, glass } = await sideBySide();
    const long = `${'wrap '.repeat(10)}日本語`;
    await world.print('left', `first\r\n${long}\r\nlast`);
    await world.print('right', 'other\r\n'.repeat(5));
    await glass.mouse('press', 28, 2);
    await glass.mouse('drag', 100, 5);
    await glass.mouse('release', 100, 5);
    expect([glass.clipboard, glass.statusLine]).toEqual([
      `rst\n${long}\nlast`,
      expect.stringMatching(/PANE.*Copied 3 lines/),
    ]);
  });

  it('a word on a double click and a line on a triple, and nothing on a single one', async () => {
    const { world, glass } = await sideBySide();
    await world.print('left', 'see (src/cart.ts:12) now');
    const copies = [];
    for (let click = 0; click < 3; click++) copies.push(await glass.click(35, 2).then(() => glass.clipboard));
    expect(copies).toEqual([undefined, 'src/cart.ts:12', 'see (src/cart.ts:12) now']);
  });
});

describe('a program that asks for the mouse', () => {
  it('gets clicks, drags and the wheel in its own coordinates, and a drag stays inside', async () => {
    const { world, glass } = await sideBySide();
    await world.print('right', '\x1b[?1002h\x1b[?1006h');
    await glass.mouse('press', 70, 4);
    await glass.mouse('drag', 10, 0);
    await glass.mouse('release', 10, 0);
    await glass.mouse('up', 67, 2);
    expect(world.received.right.replaceAll('\x1b[<', ' ')).toBe(' 0;4;3M 32;1;1M 0;1;1m 64;1;1M');
  });

  it('gets motion only while it has the focus, and only then is the terminal asked for it', async () => {
    const { world, glass } = await sideBySide();
    await world.print('right', '\x1b[?1003h\x1b[?1006h');
    expect(glass.xterm.modes.mouseTrackingMode).toBe('drag');
    await glass.type(`${LEADER}2`);
    await glass.mouse('hover', 67, 2);
    expect([glass.xterm.modes.mouseTrackingMode, world.received.right]).toEqual(['any', '\x1b[<35;1;1M']);
  });

  it('does not get it in copy mode', async () => {
    const { world, glass } = await sideBySide();
    await world.print('left', '\x1b[?1002hselect me');
    await glass.type(`${LEADER}[`);
    for (const [action, x] of [
      ['press', 26],
      ['drag', 31],
      ['release', 31],
    ] as const)
      await glass.mouse(action, x, 2);
    expect([glass.clipboard, world.received.left]).toEqual(['select', '']);
  });

  it('does not get the click that chooses its pane while it waits on a request', async () => {
    const { world, glass } = await sideBySide();
    await world.print('right', '\x1b[?1000h');
    await world.ask('right', request());
    await glass.click(80, 8);
    expect([world.received.right, glass.statusLine]).toEqual(['', expect.stringMatching(/PANE {2}right/)]);
  });

  it('is the only one to have it if the config says mouse = false', async () => {
    const { world, glass } = await sideBySide({ mouse: false });
    expect(glass.xterm.modes.mouseTrackingMode).toBe('none');
    await world.print('left', '\x1b[?1000h\x1b[?1006h');
    await glass.click(90, 5);
    await glass.mouse('press', 26, 2);
    expect([glass.xterm.modes.mouseTrackingMode, world.received.left]).toEqual(['drag', '\x1b[<0;1;1M']);
  });
});
