import type { Key } from '../../protocol/keys';

/** A key with what only a modern terminal tells about it. */
export interface Keystroke extends Key {
  /** Command, or the Windows key. */
  super?: boolean;
  /** The character of the same key without Shift. */
  unshifted?: string;
  /** The character of the same key on a US layout. */
  base?: string;
}

interface KeyModes {
  kittyFlags: number;
  modifyOtherKeys: number;
  applicationCursor: boolean;
}

/** Keys sent as `CSI letter` or `SS3 letter`. */
export const LETTER_KEYS: Record<string, string> = {
  Up: 'A',
  Down: 'B',
  Right: 'C',
  Left: 'D',
  End: 'F',
  Home: 'H',
  F1: 'P',
  F2: 'Q',
  F3: 'R',
  F4: 'S',
};
/** Keys sent as `CSI number ~`. */
export const TILDE_KEYS: Record<string, number> = {
  Insert: 2,
  Delete: 3,
  PageUp: 5,
  PageDown: 6,
  F5: 15,
  F6: 17,
  F7: 18,
  F8: 19,
  F9: 20,
  F10: 21,
  F11: 23,
  F12: 24,
};
/** Keys that have a name and a character. */
export const CHARACTER_KEYS: Record<string, string> = {
  Enter: '\r',
  Escape: '\x1b',
  Tab: '\t',
  Space: ' ',
  BSpace: '\x7f',
};

const CONTROL_ALIASES: Record<string, string> = {
  ' ': '\0',
  '2': '\0',
  '3': '\x1b',
  '4': '\x1c',
  '5': '\x1d',
  '6': '\x1e',
  '7': '\x1f',
  '8': '\x7f',
  '/': '\x1f',
  '-': '\x1f',
  '?': '\x7f',
  '\x7f': '\b',
};
const KITTY = { disambiguate: 1, alternates: 4, allKeys: 8, text: 16 };
const SHIFT = 1;
const CONTROL = 4;

/** The character that the key types, if it types one. */
export function typedText(key: Keystroke): string | null {
  if (key.ctrl || key.alt || key.super) return null;
  if (key.name === 'Space') return ' ';
  return key.name.length === 1 || key.name.codePointAt(0)! > 0xffff ? key.name : null;
}

function modifierBits(key: Keystroke): number {
  return (key.shift ? SHIFT : 0) | (key.alt ? 2 : 0) | (key.ctrl ? CONTROL : 0) | (key.super ? 8 : 0);
}

function encodeFunctional(key: Keystroke, modes: KeyModes): string | null {
  const bits = modifierBits(key);
  // `CSI R` would read as a cursor report.
  const number = key.name === 'F3' && modes.kittyFlags ? 13 : TILDE_KEYS[key.name];
  if (number) return bits ? `\x1b[${number};${bits + 1}~` : `\x1b[${number}~`;
  const letter = LETTER_KEYS[key.name];
  if (!letter) return null;
  if (bits) return `\x1b[1;${bits + 1}${letter}`;
  return !modes.kittyFlags && (modes.applicationCursor || letter >= 'P') ? `\x1bO${letter}` : `\x1b[${letter}`;
}

function encodeKitty(key: Keystroke, character: string, flags: number): string {
  const text = typedText(key);
  const unshifted = key.unshifted ?? character.toLowerCase();
  const bits = modifierBits(key) | (unshifted === character ? 0 : SHIFT);
  if (!(flags & KITTY.allKeys) && (text !== null || (bits === 0 && key.name !== 'Escape'))) return character;
  const codes: (number | undefined)[] = [unshifted.codePointAt(0)];
  if (flags & KITTY.alternates) {
    const shifted = bits & SHIFT ? character.toUpperCase() : unshifted;
    if (shifted !== unshifted) codes[1] = shifted.codePointAt(0);
    if (key.base) codes[2] = key.base.codePointAt(0);
  }
  const tail = text !== null && flags & KITTY.text ? `;${bits + 1};${text.codePointAt(0)}` : bits ? `;${bits + 1}` : '';
  return `\x1b[${codes.join(':')}${tail}u`;
}

function controlCharacter(character: string): string | undefined {
  return /^[@-_a-z]$/.test(character)
    ? String.fromCharCode(character.charCodeAt(0) & 0x1f)
    : CONTROL_ALIASES[character];
}

/** The byte of a key with Control, in a terminal with no keyboard protocol. Null if it has none. */
export function controlByte(key: Keystroke): string | null {
  if (!key.ctrl) return null;
  return controlCharacter(CHARACTER_KEYS[key.name] ?? key.name) ?? controlCharacter(key.base ?? '') ?? null;
}

function encodeLegacy(key: Keystroke, character: string): string {
  if (key.super) return '';
  const prefix = key.alt ? '\x1b' : '';
  if (key.name === 'Tab' && key.shift) return `${prefix}\x1b[Z`;
  return prefix + (controlByte(key) ?? character);
}

function needsModifyOtherKeys(key: Keystroke, character: string, level: number): boolean {
  const bits = modifierBits(key);
  if (level === 0 || bits === 0 || typedText(key) !== null || (key.name === 'Tab' && bits === SHIFT)) return false;
  if (level >= 2) return true;
  // Level 1 is for the chords that have no bytes of their own.
  if (key.ctrl) return key.shift || controlCharacter(key.base ?? character) === undefined;
  return key.shift && key.name === 'Enter';
}

/** The bytes of a key, in the protocol that the program has asked for. */
export function encodeKey(key: Keystroke, modes: KeyModes): string {
  const functional = key.name.length > 1 ? encodeFunctional(key, modes) : null;
  if (functional !== null) return functional;
  const character = CHARACTER_KEYS[key.name] ?? key.name;
  if (modes.kittyFlags & (KITTY.disambiguate | KITTY.allKeys)) return encodeKitty(key, character, modes.kittyFlags);
  if (!needsModifyOtherKeys(key, character, modes.modifyOtherKeys)) return encodeLegacy(key, character);
  // Control on a Cyrillic letter means the Latin one of that key.
  const meant = key.ctrl ? (key.base ?? character) : character;
  const bits = modifierBits(key) | (meant === meant.toLowerCase() ? 0 : SHIFT);
  return `\x1b[27;${bits + 1};${(key.shift ? meant.toUpperCase() : meant).codePointAt(0)}~`;
}

/** A paste as the program has asked for it. No marker inside can end it early. */
export function encodePaste(text: string, bracketed: boolean): string {
  let clean = text;
  for (let before = ''; before !== clean;) [before, clean] = [clean, clean.replace(/(?:\x1b\[|\x9b)20[01]~/g, '')];
  return bracketed ? `\x1b[200~${clean}\x1b[201~` : clean;
}
