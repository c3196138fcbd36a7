import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { encodeKey } from '../../lib/panes/input/keys';
import { keyName, NAMED_KEYS } from '../../lib/protocol/keys';
import { Decoder, MAX_PASTE_BYTES } from '../../lib/ui/input/decoder';
import type { InputEvent } from '../../lib/ui/input/events';

function decode(...reads: (string | Uint8Array)[]): InputEvent[] {
  const events: InputEvent[] = [];
  const decoder = new Decoder((event) => events.push(event));
  for (const read of reads) decoder.feed(Buffer.from(read));
  decoder.flush();
  return events;
}

const named = (events: InputEvent[]) =>
  events.map((event) => (event.type === 'key' ? keyName(event.key) : event.type)).join(' ');

const SAMPLES = [
  ['aZ я🚀', 'a Z Space я 🚀'],
  ['\r\t\x7f\b\n\0\x1d', 'Enter Tab BSpace C-h C-j C-Space C-]'],
  ['\x1bb\x1b\r\x1bж\x1b\x01', 'M-b M-Enter M-ж C-M-a'],
  ['\x1b\x1b[A', 'Escape Up'],
  ['\x1bOA\x1b[1;5D\x1b[H\x1b[1~\x1b[3;2~\x1bOP\x1b[24~\x1b[Z', 'Up C-Left Home Home S-Delete F1 F12 S-Tab'],
  ['\x1b[13;2u\x1b[27u\x1b[99;5u\x1b[97:65;4u\x1b[112:80;6u\x1b[57414u', 'S-Enter Escape C-c M-A C-S-p Enter'],
  ['\x1b[99;133u\x1b[1;129A', 'C-c Up'],
  ['\x1b[27;2;13~\x1b[27;5;93~\x1b[27;2;65~\x1b[27;2;63~', 'S-Enter C-] A ?'],
  ['\x1b[97;1:1u\x1b[97;1:3u\x1b[1;1:3A\x1b[57441;2u', 'a'],
  ['\x1b[<0;3;4M\x1b[M #$\x1b[I\x1b[O', 'mouse mouse focus focus'],
  [
    '\x1b]11;rgb:ff/ff/ff\x07\x1b]10;rgb:0/0/0\x1b\\\x1bP>|tmux 3.6\x1b\\\x1b[?62c\x1b[?2026;2$y\x1b[6;16;8t',
    'reply reply reply reply reply reply',
  ],
  ['\x1b]x\x1bPx\x1b[\r', 'M-] x M-P x M-[ Enter'],
  ['\x1b[200~a\x1d\x1b[Aé\x1b[20\x1b[201~b', 'paste b'],
];

it.each(SAMPLES)('reads %j as %s', (bytes, expected) => {
  expect(named(decode(bytes))).toBe(expected);
});

it.each([
  ['\x1b', 'Escape'],
  ['\x1b[', 'M-['],
  ['\x1bO', 'M-O'],
  ['\x1b]11;rgb:ff', ''],
])('takes %j for %j once nothing more comes', (bytes, expected) => {
  expect(named(decode(bytes))).toBe(expected);
});

it('keeps a paste whole, and drops one that is too large without a key leaking out', () => {
  const text = 'é\x1d\r'.repeat(300_000);
  const bytes = Buffer.from(`\x1b[200~${text}\x1b[201~`);
  const reads = Array.from({ length: Math.ceil(bytes.length / 4095) }, (_, index) =>
    bytes.subarray(index * 4095, (index + 1) * 4095),
  );
  expect(decode(...reads)).toEqual([{ type: 'paste', text }]);
  expect(named(decode('\x1b[200~', 'x'.repeat(MAX_PASTE_BYTES), 'y\r\x1b[201~z'))).toBe('oversized-paste z');
});

describe('on any bytes', () => {
  const fragment = fc.oneof(
    fc
      .constantFrom(
        ...SAMPLES.map(([bytes]) => bytes),
        ...'\x1b \x1b[ \x1b] \x1bP \x1b[200~ \x1b[201~ \x1b[M \x1b[< \x1b]4; ; : u ~ 99999999999'.split(' '),
      )
      .map((text) => Buffer.from(text)),
    fc.uint8Array({ maxLength: 6 }),
  );
  const stream = fc.array(fragment, { maxLength: 20 }).map((parts) => Buffer.concat(parts));

  it('gives the same events wherever they are cut', () => {
    const property = fc.property(stream, fc.array(fc.nat(), { maxLength: 8 }), (bytes, numbers) => {
      const cuts = [0, ...numbers.map((number) => number % (bytes.length + 1)).sort((a, b) => a - b)];
      const whole = decode(bytes);
      expect(decode(...cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1])))).toEqual(whole);
      expect(decode(...[...bytes].map((byte) => Uint8Array.of(byte)))).toEqual(whole);
    });
    fc.assert(property, { seed: 13, numRuns: 1500 });
  });

  it('gives only keys that can be encoded, and takes the next key after a pause', () => {
    const property = fc.property(stream, fc.nat(31), (bytes, kittyFlags) => {
      const events: InputEvent[] = [];
      const decoder = new Decoder((event) => events.push(event));
      decoder.feed(bytes);
      decoder.flush();
      decoder.feed(Buffer.from('q'));
      expect([named(events.slice(-1)), decoder.waitingFor]).toEqual(['q', null]);
      for (const event of events)
        if (event.type === 'key')
          expect(encodeKey(event.key, { kittyFlags, modifyOtherKeys: 2, applicationCursor: false })).not.toMatch(
            /undefined|NaN/,
          );
    });
    fc.assert(property, { seed: 17, numRuns: 1000 });
  });
});

it('reads back each chord as a pane encodes it, in kitty and modifyOtherKeys', () => {
  const chords = [...NAMED_KEYS, ...'az1/я'].flatMap((name) =>
    Array.from({ length: 8 }, (_, bits) => ({
      name,
      ctrl: bits >= 4,
      alt: (bits & 2) > 0,
      shift: bits % 2 === 1,
    })).filter((key) => !key.shift || (name.length > 1 && name !== 'Space')),
  );
  for (const modes of [
    { kittyFlags: 5, modifyOtherKeys: 0 },
    { kittyFlags: 0, modifyOtherKeys: 2 },
  ]) {
    const readBack = chords.map((key) => named(decode(encodeKey(key, { ...modes, applicationCursor: false }))));
    expect(readBack).toEqual(chords.map(keyName));
  }
});

it('hands a plain terminal’s bytes to a plain program unchanged', () => {
  for (const bytes of Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)).flatMap((one) => [
    one,
    `\x1b${one}`,
  ])) {
    const keys = decode(bytes).map(
      (event) =>
        event.type === 'key' && encodeKey(event.key, { kittyFlags: 0, modifyOtherKeys: 0, applicationCursor: false }),
    );
    expect(keys.join('')).toBe(bytes);
  }
});
