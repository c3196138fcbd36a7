import { readdirSync, readlinkSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DEFAULT_APPEARANCE } from '../../lib/panes/colours';
import { Pane } from '../../lib/panes/pane';
import { parseKey } from '../../lib/protocol/keys';
import { snapshotOf } from './snapshot';

function newPane(cols = 40, rows = 6, scrollback = 1000): Pane {
  const pane = new Pane({ cols, rows }, scrollback);
  onTestFinished(() => pane.dispose());
  return pane;
}

function run(pane: Pane, script: string, env = {}): Promise<number> {
  pane.spawn({ file: '/bin/sh', args: ['-c', script], cwd: '/', env: { PATH: '/usr/bin:/bin', ...env } });
  return new Promise((resolve) => pane.exited.listen(resolve));
}

function repliesTo(queries: string, pane = newPane()): string {
  let replies = '';
  pane.write = (data) => Boolean((replies += data));
  pane.feed(Buffer.from(queries));
  return replies;
}

describe('a process in a pane', () => {
  it('loses none of its last output, even if the host is busy as it exits', async () => {
    for (let round = 0; round < 10; round++) {
      const pane = newPane(40, 6, 5000);
      pane.output.listen(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2));
      expect(await run(pane, 'seq 3000; exit 3')).toBe(3);
      expect(pane.text(9999)).toBe(Array.from({ length: 3000 }, (_, index) => index + 1).join('\n'));
      expect(pane.pid).toBeNull();
    }
  });

  it('loses none either if it exits while it is paused', async () => {
    const pane = newPane(40, 6, 5000);
    const exited = run(pane, 'seq 100; exit 3');
    pane['pty'].pauseFor(600_000);
    expect([await exited, pane.text(1)]).toEqual([3, '100']);
  });

  it('that gives way to typing elsewhere is slowed, and loses nothing', async () => {
    const pane = newPane(40, 6, 50_000);
    pane.output.listen(() => pane.giveWay());
    const exited = run(pane, 'seq 30000');
    const pauses = vi.spyOn(pane['pty'], 'pauseFor');
    await exited;
    expect(pauses).toHaveBeenCalled();
    expect(pane.text(99_999) === Array.from({ length: 30_000 }, (_, index) => index + 1).join('\n')).toBe(true);
  });

  it('exits with 128 plus the signal that ended it', async () => {
    expect(await run(newPane(), 'kill -TERM $$')).toBe(143);
  });

  it('has exited even if a child of it floods on', async () => {
    expect(await run(newPane(), "trap '' HUP; yes & exit 4")).toBe(4);
  });

  it('is told what the pane is, and nothing of the terminal outside', async () => {
    const pane = newPane(70);
    await run(pane, 'echo "$TERM $COLORTERM $TERM_PROGRAM [$TMUX$KITTY_WINDOW_ID] $MINE $(stty size)"', {
      TERM: 'xterm-kitty',
      TERM_PROGRAM: 'ghostty',
      TMUX: 'x',
      KITTY_WINDOW_ID: '1',
      MINE: 'kept',
    });
    expect(pane.text()).toBe('xterm-256color truecolor nsq [] kept 6 70');
  });

  it('starts from a clean screen and reset modes, with what came before in scrollback', async () => {
    const pane = newPane();
    await run(
      pane,
      String.raw`printf 'before\n\033[?1049h\033[?25l\033[?2004h\033[?1003h\033[>1u\033[>4;2m\033[31mfull screen\033]2;cut'`,
    );
    await run(pane, 'printf after');
    expect(pane.text()).toBe('after');
    expect((await snapshotOf(pane)).split('\r\n').map((line) => line.trim())).toEqual([
      'before',
      '',
      '\x1b[31mfull screen\x1b[m',
      'after',
    ]);
    expect(pane.screen.modes).toMatchObject({
      alternateScreen: false,
      cursorVisible: true,
      bracketedPaste: false,
      mouseTracking: 'NONE',
      kittyFlags: 0,
      modifyOtherKeys: 0,
    });
  });

  it('gets a paste of 1 MB whole', async () => {
    const pane = newPane();
    const exited = run(pane, 'stty raw -echo; echo ready; head -c 1048576 | cksum');
    await expect.poll(() => pane.text()).toContain('ready');
    expect(pane.paste('0123456789abcde\r'.repeat(65_536))).toBe(true);
    await exited;
    const direct = newPane();
    await run(direct, String.raw`yes 0123456789abcde | tr '\n' '\r' | head -c 1048576 | cksum`);
    expect(pane.text()).toContain(direct.text());
  });

  it('that never reads is sent a bounded amount', async () => {
    const pane = newPane();
    void run(pane, 'stty raw -echo; echo ready; exec sleep 600');
    await expect.poll(() => pane.text()).toContain('ready');
    const accepted = Array.from({ length: 20 }, () => pane.write('x'.repeat(1 << 20)));
    expect(accepted.filter(Boolean)).toHaveLength(8);
  });

  it.runIf(process.platform === 'linux')('leaves no descriptor open, whether it exits or is disposed of', async () => {
    const terminals = () =>
      readdirSync('/proc/self/fd').filter((fd) => {
        try {
          return /pts|ptmx/.test(readlinkSync(`/proc/self/fd/${fd}`));
        } catch {
          return false;
        }
      }).length;
    const before = terminals();
    const [ends, hangs] = [newPane(), newPane()];
    await run(ends, 'true');
    void run(hangs, 'exec sleep 600');
    const { pid } = hangs;
    expect(terminals()).toBe(before + 2);
    hangs.dispose();
    await expect.poll(terminals).toBe(before);
    await expect.poll(() => readdirSync('/proc').includes(`${pid}`)).toBe(false);
  });
});

describe('queries', () => {
  it.each([
    ['\x1b]7501;?\x1b\\\x1b[c', '\x1b]7501;?\x1b\\\x1b[?62;22;52c'],
    ['\x1b[>0q', expect.stringMatching(/^\x1bP>\|nsq [\d.]+\x1b\\$/)],
    ['ab\x1b[6n', '\x1b[1;3R'],
    ['\x1b[?u\x1b[>5u\x1b[?u', '\x1b[?0u\x1b[?5u'],
    ['\x1b[>4;2m\x1b[?4m', '\x1b[>4;2m'],
    ['\x1b]10;?;?\x07', '\x1b]10;rgb:e5e5/e5e5/e5e5\x1b\\\x1b]11;rgb:0000/0000/0000\x1b\\'],
    ['\x1b]4;1;?;208;?\x07', '\x1b]4;1;rgb:cdcd/0000/0000\x1b\\\x1b]4;208;rgb:ffff/8787/0000\x1b\\'],
    ['\x1b[?996n', '\x1b[?997;1n'],
    ['\x1b[18t\x1b[14t\x1b[16t', '\x1b[8;6;40t\x1b[4;96;320t\x1b[6;16;8t'],
    ['\x1b[?2026$p\x1b[?2027$p\x1b[?2031h\x1b[?2031$p', '\x1b[?2026;2$y\x1b[?2027;3$y\x1b[?2031;1$y'],
    ['\x1bP+q436f;7878\x1b\\', '\x1bP1+r436f=323536\x1b\\\x1bP0+r\x1b\\'],
    ['\x1b]2;rm -rf\x07\x1b[21t', ''],
  ])('%j gets its answer at once', (query, answer) => {
    expect(repliesTo(query)).toEqual(answer);
  });

  it('tells a program that asked when the background turns light', () => {
    const pane = newPane();
    let replies = '';
    pane.feed(Buffer.from('\x1b[?2031h'));
    pane.write = (data) => Boolean((replies += data));
    pane.setAppearance({ ...DEFAULT_APPEARANCE, background: 0xfdf6e3 });
    expect(replies).toBe('\x1b[?997;2n');
    expect(repliesTo('\x1b]11;?\x07', pane)).toBe('\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\');
  });

  it('counts as typed only what a user sent', () => {
    const pane = newPane();
    const [typed, reported] = [[], []];
    pane.typed.listen((input) => typed.push(input));
    pane.reported.listen((text) => reported.push(text));
    repliesTo('\x1b[c\x1b[?1004h\x1b[?1003h\x1b]7501;state=idle\x07', pane);
    pane.setFocused({}, true);
    pane.press(parseKey('Enter'));
    for (const [action, button] of [
      ['move', 3],
      ['press', 64],
      ['press', 0],
      ['release', 0],
    ] as const)
      pane.point({ action, button, modifiers: 0, x: 0, y: 0 });
    pane.type(parseKey('Space'));
    pane.type(parseKey('C-u'));
    expect(typed).toEqual([
      { type: 'click' },
      { type: 'key', key: 'Space', text: ' ' },
      { type: 'key', key: 'C-u', text: null },
    ]);
    expect(reported).toEqual(['state=idle']);
  });
});

it('is not stalled by a count of two billion', () => {
  const pane = newPane();
  pane.feed(Buffer.from(`${[...'bLMSTIZ@PX^'].map((final) => `x\x1b[2147483647${final}`).join('')}\x1b[2J\x1b[Halive`));
  expect(pane.text()).toBe('alive');
});

it('prints a line of its own as text, under all that the screen shows', () => {
  const pane = newPane();
  pane.feed(Buffer.from('one\r\ntwo\x1b[H\x1b(0\x1b[1'));
  pane.print('gone \x1b[2J');
  expect(pane.text()).toBe('one\ntwo\ngone \\x1b[2J');
});
