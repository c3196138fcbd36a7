import { describe, expect, it } from 'vitest';
import { encodePaste } from '../../lib/panes/input/keys';
import type { Mouse } from '../../lib/panes/input/mouse';
import { Pane } from '../../lib/panes/pane';
import { parseKey } from '../../lib/protocol/keys';

function sent(modes: string, act: (pane: Pane) => void): string {
  const pane = new Pane({ cols: 300, rows: 5 }, 0);
  let bytes = '';
  pane.write = (data) => Boolean((bytes += typeof data === 'string' ? data : data.toString('latin1')));
  pane.feed(Buffer.from(modes));
  act(pane);
  pane.dispose();
  return bytes.replaceAll('\x1b', '⎋');
}

describe('a key is encoded as the pane asked', () => {
  const MODES = ['', '\x1b[?1h', '\x1b[>4;1m', '\x1b[>4;2m', '\x1b[>1u', '\x1b[>29u'];

  it.each([
    // Plain, application cursor, modifyOtherKeys 1 and 2, kitty, and kitty with all keys, alternates and text.
    ['a', 'a', 'a', 'a', 'a', 'a', '⎋[97;1;97u'],
    ['A', 'A', 'A', 'A', 'A', 'A', '⎋[97:65;2;65u'],
    ['Enter', '\r', '\r', '\r', '\r', '\r', '⎋[13u'],
    ['S-Enter', '\r', '\r', '⎋[27;2;13~', '⎋[27;2;13~', '⎋[13;2u', '⎋[13;2u'],
    ['M-Enter', '⎋\r', '⎋\r', '⎋\r', '⎋[27;3;13~', '⎋[13;3u', '⎋[13;3u'],
    ['Escape', '⎋', '⎋', '⎋', '⎋', '⎋[27u', '⎋[27u'],
    ['S-Tab', '⎋[Z', '⎋[Z', '⎋[Z', '⎋[Z', '⎋[9;2u', '⎋[9;2u'],
    ['C-c', '\x03', '\x03', '\x03', '⎋[27;5;99~', '⎋[99;5u', '⎋[99;5u'],
    ['C-S-p', '\x10', '\x10', '⎋[27;6;80~', '⎋[27;6;80~', '⎋[112;6u', '⎋[112:80;6u'],
    ['C-Space', '\0', '\0', '\0', '⎋[27;5;32~', '⎋[32;5u', '⎋[32;5u'],
    ['M-b', '⎋b', '⎋b', '⎋b', '⎋[27;3;98~', '⎋[98;3u', '⎋[98;3u'],
    ['BSpace', '\x7f', '\x7f', '\x7f', '\x7f', '\x7f', '⎋[127u'],
    ['Up', '⎋[A', '⎋OA', '⎋[A', '⎋[A', '⎋[A', '⎋[A'],
    ['C-Left', ...Array(6).fill('⎋[1;5D')],
    ['PageDown', ...Array(6).fill('⎋[6~')],
    ['F3', '⎋OR', '⎋OR', '⎋OR', '⎋OR', '⎋[13~', '⎋[13~'],
  ])('%s', (name, ...expected) => {
    expect(MODES.map((modes) => sent(modes, (pane) => pane.press(parseKey(name))))).toEqual(expected);
  });

  it('and plainly again once the program has popped its flags', () => {
    expect(sent('\x1b[>1u\x1b[>4;2m\x1b[<u\x1b[>4m', (pane) => pane.press(parseKey('C-c')))).toBe('\x03');
  });
});

describe('the mouse is reported as the pane asked', () => {
  const at = { modifiers: 0, x: 4, y: 2 };
  const events: Mouse[] = [
    { action: 'move', button: 3, ...at },
    { action: 'press', button: 0, ...at },
    { action: 'move', button: 0, ...at },
    { action: 'release', button: 0, ...at },
    { action: 'press', button: 64, ...at, modifiers: 16, x: 250 },
  ];

  it.each([
    ['', ''],
    ['9', '⎋[M %#'],
    ['1000', '⎋[M %#⎋[M#%#'],
    ['1002;1006', '⎋[<0;5;3M⎋[<32;5;3M⎋[<0;5;3m⎋[<80;251;3M'],
    ['1003;1006', '⎋[<35;5;3M⎋[<0;5;3M⎋[<32;5;3M⎋[<0;5;3m⎋[<80;251;3M'],
    ['1000;1016', '⎋[<0;36;40M⎋[<0;36;40m⎋[<80;2004;40M'],
  ])('modes %j', (modes, expected) => {
    expect(sent(`\x1b[?${modes}h`, (pane) => events.forEach((event) => pane.point(event)))).toBe(expected);
  });
});

it('strips paste markers from a paste, also those that the stripping would make', () => {
  expect(encodePaste('a\x1b[201~b\x1b[2\x1b[201~01~c', true)).toBe('\x1b[200~abc\x1b[201~');
});
