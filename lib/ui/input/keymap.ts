import type { Config } from '../../config/types';
import type { Keystroke } from '../../panes/input/keys';
import { type ActionName, actions } from '../../protocol/actions';
import { keyName, parseKey } from '../../protocol/keys';

// The Russian layout, then the letters in which Ukrainian and Belarusian differ, over the same keys of a US one.
const CYRILLIC = 'йцукенгшщзхъфывапролджэячсмитьбюёЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЖЭЯЧСМИТЬБЮЁіїєўІЇЄЎ';
const LATIN = 'qwertyuiop[]asdfghjkl;\'zxcvbnm,.`QWERTYUIOP{}ASDFGHJKL:"ZXCVBNM<>~s]\'oS}"O';
const LABELS: Record<string, string> = {
  Escape: 'Esc',
  BSpace: 'Backspace',
  Up: '↑',
  Down: '↓',
  Left: '←',
  Right: '→',
};

/** A key's name as a hotkey: on a layout that is not Latin, that of the same key on a US one. */
export function hotkey(key: Keystroke): string {
  if (key.super) return '';
  return keyName(key.name < '\x80' ? key : { ...key, name: LATIN[CYRILLIC.indexOf(key.name)] ?? key.base ?? key.name });
}

/** `C-a` as people write it: `Ctrl+A`. */
export function keyLabel(name: string): string {
  const key = parseKey(name);
  if (!key) return name;
  const label = LABELS[key.name] ?? (key.ctrl && key.name.length === 1 ? key.name.toUpperCase() : key.name);
  return `${key.ctrl ? 'Ctrl+' : ''}${key.alt ? 'Alt+' : ''}${key.shift ? 'Shift+' : ''}${label}`;
}

export const ACTION_NAMES = Object.keys(actions) as ActionName[];

/** The table of actions with the user's keys laid over it. */
export class Keymap {
  readonly leader: string;
  private readonly bound = new Map<string, ActionName>();

  constructor(config: Pick<Config, 'leader' | 'keys'>) {
    this.leader = config.leader;
    for (const name of ACTION_NAMES)
      if (!config.keys[name]) for (const key of actions[name].keys) this.bound.set(key, name);
    for (const name of ACTION_NAMES) {
      for (const key of config.keys[name] ?? []) {
        this.bound.delete(key);
        this.bound.set(key, name);
      }
    }
  }

  isLeader(key: Keystroke): boolean {
    return hotkey(key) === this.leader || (!key.super && keyName(key) === this.leader);
  }

  /** `index` is the key's place among the action's keys. */
  lookUp(key: Keystroke): { action: ActionName; index: number } | null {
    const name = !key.super && this.bound.has(keyName(key)) ? keyName(key) : hotkey(key);
    const action = this.bound.get(name);
    return action ? { action, index: this.keysOf(action).indexOf(name) } : null;
  }

  keysOf(action: ActionName): string[] {
    return [...this.bound].filter(([, name]) => name === action).map(([key]) => key);
  }

  /** The first key, for a hint. Empty if the action has none. */
  label(action: ActionName): string {
    return keyLabel(this.keysOf(action)[0] ?? '');
  }

  /** All its keys, for help. */
  labels(action: ActionName): string {
    const labels = this.keysOf(action).map(keyLabel);
    return labels.length > 3 ? `${labels[0]}-${labels.at(-1)}` : labels.join(' ');
  }
}
