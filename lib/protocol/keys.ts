/** A key with its modifiers. `name` is one character, with Shift already applied, or one of `NAMED_KEYS`. */
export interface Key {
  name: string;
  ctrl: boolean;
  alt: boolean;
  shift: boolean;
}

/** What a user gave a pane. `key` is a `keyName`, and `text` is set if the key types a character. */
export type UserInput =
  { type: 'key'; key: string; text: string | null } | { type: 'paste'; text: string } | { type: 'click' };

export const NAMED_KEYS = [
  ...['Enter', 'Escape', 'Tab', 'Space', 'BSpace', 'Up', 'Down', 'Left', 'Right'],
  ...['Home', 'End', 'PageUp', 'PageDown', 'Insert', 'Delete'],
  ...Array.from({ length: 12 }, (_, index) => `F${index + 1}`),
];

const SPELLINGS = new Map([
  ...NAMED_KEYS.map((name) => [name.toLowerCase(), name] as const),
  ...Object.entries({ ' ': 'Space', esc: 'Escape', return: 'Enter', backspace: 'BSpace', del: 'Delete', dc: 'Delete' }),
  ...Object.entries({ ic: 'Insert', ppage: 'PageUp', pgup: 'PageUp', npage: 'PageDown', pgdn: 'PageDown' }),
]);
const MODIFIER = /^(?:(c|ctrl|control)[-+]|(\^)|(m|a|alt|meta|opt|option)[-+]|(s|shift)[-+])(?=.)/i;

/** Reads `C-a`, `Ctrl+A`, `ctrl-a` and `^A` alike, and tmux's names. Null if it is no key. */
export function parseKey(spelling: string): Key | null {
  const key = { name: spelling.replace(/(?<=\w)\s*\+\s*(?=\S)/g, '+'), ctrl: false, alt: false, shift: false };
  for (let match; (match = MODIFIER.exec(key.name)); key.name = key.name.slice(match[0].length)) {
    if (match[3]) key.alt = true;
    else if (match[4]) key.shift = true;
    else key.ctrl = true;
  }
  if (key.name.toLowerCase() === 'btab') return { ...key, name: 'Tab', shift: true };
  const named = SPELLINGS.get(key.name.toLowerCase());
  if (named) return { ...key, name: named };
  if ([...key.name].length !== 1 || key.name < ' ') return null;
  if (key.ctrl) return { ...key, name: key.name.toLowerCase() };
  return { ...key, name: key.shift ? key.name.toUpperCase() : key.name, shift: false };
}

/** The one spelling of a key, as tmux has it: `C-a`, `M-Enter`, `S-Tab`, `X`. */
export function keyName(key: Key): string {
  return `${key.ctrl ? 'C-' : ''}${key.alt ? 'M-' : ''}${key.shift ? 'S-' : ''}${key.name}`;
}
