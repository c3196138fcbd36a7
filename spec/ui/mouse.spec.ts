import { describe, expect, it } from 'vitest';
import { FakeTerminal, LEADER, pass, request, fakeSession } from './support/fake-session';

async function sideBySide(config = {}) {
  const session = fakeSession(['left'], config);
  const terminal = await session.attach(new FakeTerminal({ cols: 107, rows: 20 }));
  session.add('right', {}, { beside: { id: 'left', side: 'right' } });
  await pass();
  return { session, terminal };
}

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\r\n`).join('');

it('a click chooses a pane, a sidebar row, a tab or the inbox', async () => {
  const { session, terminal } = await sideBySide();
  session.add('far', {}, { tab: 'review' });
  await session.ask('left', request());
  await terminal.click(90, 10);
  expect(terminal.statusLine).toMatch(/PANE {2}right/);
  await terminal.click(...terminal.find('review'));
  expect(terminal.statusLine).toMatch(/PANE {2}far/);
  await terminal.click(...terminal.find('npm test'));
  expect(terminal.statusLine).toMatch(/PANE {2}left/);
  await terminal.click(...terminal.find('1 needs you'));
  expect(terminal.statusLine).toMatch(/INBOX/);
});

describe('a dragged border follows the pointer, and the panes are resized once, at the release', () => {
  it('between columns', async () => {
    const { session, terminal } = await sideBySide();
    const pane = session.panes.pane('left');
    const { revision } = pane;
    await terminal.mouse('press', 66, 8);
    for (const x of [70, 200, 55, 50]) await terminal.mouse('drag', x, 8).then(() => pass(500));
    expect([terminal.lines[8].indexOf('│', 26), pane.revision]).toEqual([50, revision]);
    await terminal.mouse('release', 50, 8);
    await pass(500);
    expect([session.sizeOf('left').cols, session.sizeOf('right').cols, pane.revision]).toEqual([24, 56, revision + 1]);
  });

  it('between rows', async () => {
    const { session, terminal } = await sideBySide();
    session.add('low', {}, { beside: { id: 'right', side: 'down' } });
    await pass();
    await terminal.mouse('press', ...terminal.find('─ low'));
    await terminal.mouse('drag', 90, 14);
    await terminal.mouse('release', 90, 14);
    expect([terminal.find('━ low')[1], session.sizeOf('low').rows]).toEqual([14, 4]);
  });
});

it('a held resize key resizes once, when it settles', async () => {
  const { session, terminal } = await sideBySide();
  const { revision } = session.panes.pane('left');
  await terminal.type(`${LEADER}L`, 'L', 'L');
  await pass(500);
  expect([session.sizeOf('left').cols, session.panes.pane('left').revision]).toEqual([52, revision + 1]);
});

describe('the wheel', () => {
  it('goes through scrollback, holds still while output arrives, and ends at the bottom', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('left', numbered(100));
    for (let turn = 0; turn < 2; turn++) await terminal.mouse('up', 30, 5);
    await session.print('left', 'newer\r\n'.repeat(5));
    expect([terminal.lines[1], terminal.lines[2]]).toEqual([
      expect.stringContaining('6/84'),
      expect.stringContaining('│line 79 '),
    ]);
    for (let turn = 0; turn < 2; turn++) await terminal.mouse('down', 30, 5);
    expect(terminal.screen).toMatch(/newer[^]*PANE/);
  });

  it('is arrow keys for a pager that has not asked for the mouse', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('right', '\x1b[?1049h\x1b[?1h');
    await terminal.mouse('down', 90, 5);
    expect(session.received.right).toBe('\x1bOB'.repeat(3));
  });
});

describe('selecting copies', () => {
  it('a drag, within one pane, with wrapped rows as one line', async () => {
    const { session, terminal } = await sideBySide();
    const long = `${'wrap '.repeat(10)}日本語`;
    await session.print('left', `first\r\n${long}\r\nlast`);
    await session.print('right', 'other\r\n'.repeat(5));
    await terminal.mouse('press', 28, 2);
    await terminal.mouse('drag', 100, 5);
    await terminal.mouse('release', 100, 5);
    expect([terminal.clipboard, terminal.statusLine]).toEqual([
      `rst\n${long}\nlast`,
      expect.stringMatching(/PANE.*Copied 3 lines/),
    ]);
  });

  it('a word on a double click and a line on a triple, and nothing on a single one', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('left', 'see (src/cart.ts:12) now');
    const copies = [];
    for (let click = 0; click < 3; click++) copies.push(await terminal.click(35, 2).then(() => terminal.clipboard));
    expect(copies).toEqual([undefined, 'src/cart.ts:12', 'see (src/cart.ts:12) now']);
  });
});

describe('a program that asks for the mouse', () => {
  it('gets clicks, drags and the wheel in its own coordinates, and a drag stays inside', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('right', '\x1b[?1002h\x1b[?1006h');
    await terminal.mouse('press', 70, 4);
    await terminal.mouse('drag', 10, 0);
    await terminal.mouse('release', 10, 0);
    await terminal.mouse('up', 67, 2);
    expect(session.received.right.replaceAll('\x1b[<', ' ')).toBe(' 0;4;3M 32;1;1M 0;1;1m 64;1;1M');
  });

  it('gets motion only while it has the focus, and only then is the terminal asked for it', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('right', '\x1b[?1003h\x1b[?1006h');
    expect(terminal.xterm.modes.mouseTrackingMode).toBe('drag');
    await terminal.type(`${LEADER}2`);
    await terminal.mouse('hover', 67, 2);
    expect([terminal.xterm.modes.mouseTrackingMode, session.received.right]).toEqual(['any', '\x1b[<35;1;1M']);
  });

  it('does not get it in copy mode', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('left', '\x1b[?1002hselect me');
    await terminal.type(`${LEADER}[`);
    for (const [action, x] of [
      ['press', 26],
      ['drag', 31],
      ['release', 31],
    ] as const)
      await terminal.mouse(action, x, 2);
    expect([terminal.clipboard, session.received.left]).toEqual(['select', '']);
  });

  it('does not get the click that chooses its pane while it waits on a request', async () => {
    const { session, terminal } = await sideBySide();
    await session.print('right', '\x1b[?1000h');
    await session.ask('right', request());
    await terminal.click(80, 8);
    expect([session.received.right, terminal.statusLine]).toEqual(['', expect.stringMatching(/PANE {2}right/)]);
  });

  it('is the only one to have it if the config says mouse = false', async () => {
    const { session, terminal } = await sideBySide({ mouse: false });
    expect(terminal.xterm.modes.mouseTrackingMode).toBe('none');
    await session.print('left', '\x1b[?1000h\x1b[?1006h');
    await terminal.click(90, 5);
    await terminal.mouse('press', 26, 2);
    expect([terminal.xterm.modes.mouseTrackingMode, session.received.left]).toEqual(['drag', '\x1b[<0;1;1M']);
  });
});
