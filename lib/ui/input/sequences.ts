import { CHARACTER_KEYS, type Keystroke, LETTER_KEYS, TILDE_KEYS } from '../../panes/input/keys';
import { BUTTON, MOUSE_MODIFIERS, MOUSE_MOTION } from '../../panes/input/mouse';
import type { InputEvent } from './events';

function reversed<Code>(table: Record<string, Code>): [Code, string][] {
  return Object.entries(table).map(([name, code]) => [code, name]);
}

const BY_CHARACTER = new Map(reversed(CHARACTER_KEYS));
const BY_LETTER = new Map(reversed(LETTER_KEYS));
// With the numbers of tmux, the Linux console and rxvt.
const BY_NUMBER = new Map([
  ...reversed(TILDE_KEYS),
  [1, 'Home'],
  [7, 'Home'],
  [4, 'End'],
  [8, 'End'],
  [11, 'F1'],
  [12, 'F2'],
  [13, 'F3'],
  [14, 'F4'],
]);
// Kitty numbers the keys that have no character from the start of the private use area, and the keypad in one run.
const KITTY_FUNCTIONAL = { first: 57344, keypad: 57399, last: 63743 };
const KEYPAD = [
  ...'0123456789./*-+',
  'Enter',
  '=',
  ',',
  'Left',
  'Right',
  'Up',
  'Down',
  'PageUp',
  'PageDown',
  'Home',
  'End',
  'Insert',
  'Delete',
];
const KEY_RELEASE = 3;
const CAPS_LOCK = 64;

function keystroke(name: string, bits: number): Keystroke {
  const key: Keystroke = { name, shift: (bits & 1) !== 0, alt: (bits & 2) !== 0, ctrl: (bits & 4) !== 0 };
  if (bits & (8 | 16 | 32)) key.super = true;
  return key;
}

/** The key that a terminal with no keyboard protocol sends as this character. */
export function legacyKey(character: string, alt: boolean): Keystroke {
  const named = BY_CHARACTER.get(character);
  if (named || character >= ' ') return { name: named ?? character, shift: false, alt, ctrl: false };
  const name = character === '\0' ? 'Space' : String.fromCharCode(character.charCodeAt(0) + 0x40).toLowerCase();
  return { name, shift: false, alt, ctrl: true };
}

function characterOf(code: number | undefined): string | undefined {
  const printable =
    code && code >= 0x20 && code <= 0x10ffff && !(code >= 0x7f && code < 0xa0) && (code & ~0x7ff) !== 0xd800;
  return printable ? String.fromCodePoint(code) : undefined;
}

function codedKey([code = 0, shiftedCode, baseCode]: number[], bits: number): Keystroke | null {
  const functional = code >= KITTY_FUNCTIONAL.first && code <= KITTY_FUNCTIONAL.last;
  const named = functional
    ? KEYPAD[code - KITTY_FUNCTIONAL.keypad]
    : code === 8
      ? 'BSpace'
      : code < 128
        ? BY_CHARACTER.get(String.fromCharCode(code))
        : undefined;
  if (named) return keystroke(named, bits);
  const character = functional ? undefined : characterOf(code);
  if (!character) return null;
  const key = keystroke(character, bits);
  const base = characterOf(baseCode);
  if (base) key.base = base;
  const upper = [...character.toUpperCase()].length === 1 ? character.toUpperCase() : character;
  const lower = [...character.toLowerCase()].length === 1 ? character.toLowerCase() : character;
  if (key.ctrl && upper !== lower) return { ...key, name: lower };
  if (!key.shift) return bits & CAPS_LOCK && !key.alt ? { ...key, name: upper } : key;
  const shifted = characterOf(shiftedCode) ?? upper;
  if (shifted === character) return { ...key, shift: false };
  return { ...key, name: shifted, shift: false, unshifted: character };
}

/** `code` is the button byte of xterm's protocol. Columns and rows count from 1. */
export function mouseEvent(code: number, column: number, row: number, released: boolean): InputEvent {
  const button = code & ~(MOUSE_MODIFIERS | MOUSE_MOTION);
  const action = code & MOUSE_MOTION ? 'move' : released || button === BUTTON.none ? 'release' : 'press';
  return { type: 'mouse', mouse: { action, button, modifiers: code & MOUSE_MODIFIERS, x: column - 1, y: row - 1 } };
}

function csiKey(parameters: string, final: string): Keystroke | null {
  const [codes = [], [modifiers = 1, event] = [], third = []] = parameters
    .split(';')
    .map((part) => part.split(':').map(Number));
  if (event === KEY_RELEASE) return null;
  const bits = Math.max(0, modifiers - 1);
  if (final === 'u') return codedKey(codes, bits);
  if (final === 'Z') return keystroke('Tab', bits | 1);
  if (final === '~' && codes[0] === 27) return codedKey(third, bits);
  // With a first number over 1, `R` ends a cursor report and not F3.
  const name = final === '~' ? BY_NUMBER.get(codes[0]!) : codes[0]! <= 1 ? BY_LETTER.get(final) : undefined;
  return name ? keystroke(name, bits) : null;
}

/** What `CSI parameters final` means. Null for a key release and for a key that nsq has no name for. */
export function csiEvent(parameters: string, final: string): InputEvent | null {
  const mouse = /^<(\d{1,3});(\d{1,5});(\d{1,5})$/.exec(parameters);
  if (mouse && /m/i.test(final)) return mouseEvent(Number(mouse[1]), Number(mouse[2]), Number(mouse[3]), final === 'm');
  if (parameters === '' && (final === 'I' || final === 'O')) return { type: 'focus', focused: final === 'I' };
  if (/[^\d;:]/.test(parameters) || final === 't') return { type: 'reply', text: `[${parameters}${final}` };
  const key = csiKey(parameters, final);
  return key && { type: 'key', key };
}

/** What `SS3 modifiers final` means. */
export function ss3Event(modifiers: string, final: string): InputEvent | null {
  const keypad = /[j-y]/.test(final) ? String.fromCharCode(final.charCodeAt(0) - 0x40) : undefined;
  const name = final === 'M' ? 'Enter' : (BY_LETTER.get(final) ?? keypad);
  return name ? { type: 'key', key: keystroke(name, Math.max(0, Number(modifiers) - 1)) } : null;
}
