import { controlByte, type Keystroke } from '../../panes/input/keys';
import type { ActionName } from '../../protocol/actions';
import { type Binding, directKeys, type KeyConfig, keysAfterLeader } from '../../protocol/bindings';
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

function find(bindings: Map<string, Binding>, key: Keystroke): Binding | null {
  return (key.super ? undefined : bindings.get(keyName(key))) ?? bindings.get(hotkey(key)) ?? null;
}

function keysFor(bindings: Map<string, Binding>, wanted: ActionName | { command: string }): string[] {
  const matches = (binding: Binding): boolean =>
    'action' in binding ? binding.action === wanted : typeof wanted !== 'string' && binding.command === wanted.command;
  return [...bindings].filter(([, binding]) => matches(binding)).map(([key]) => key);
}

function listed(keys: string[]): string {
  const labels = keys.map(keyLabel);
  return labels.length > 3 ? `${labels[0]}-${labels.at(-1)}` : labels.join(' ');
}

/** The table of actions with the user's keys laid over it. */
export class Keymap {
  readonly leader: string;
  /** The names of the user's own commands. */
  readonly commands: string[];
  private readonly afterLeader: Map<string, Binding>;
  private readonly direct: Map<string, Binding>;

  constructor(config: KeyConfig) {
    this.leader = config.leader;
    this.commands = Object.keys(config.commands);
    this.afterLeader = keysAfterLeader(config);
    this.direct = directKeys(config);
  }

  /** On many layouts the leader's character needs AltGr, and users press another key that sends the same byte. */
  isLeader(key: Keystroke): boolean {
    if (key.super) return false;
    if (hotkey(key) === this.leader || keyName(key) === this.leader) return true;
    const leader = parseKey(this.leader)!;
    const byte = controlByte(key);
    return byte !== null && byte === controlByte(leader) && key.alt === leader.alt && key.shift === leader.shift;
  }

  lookUp(key: Keystroke): Binding | null {
    return find(this.afterLeader, key);
  }

  /** What a key does with no leader before it. */
  lookUpDirect(key: Keystroke): Binding | null {
    return this.direct.size === 0 ? null : find(this.direct, key);
  }

  /** The first key, for a hint. Empty if the action has none. */
  label(action: ActionName): string {
    return keyLabel(keysFor(this.afterLeader, action)[0] ?? '');
  }

  /** All that has to be pressed for it in a pane. */
  fromPane(action: ActionName): string {
    const [direct] = keysFor(this.direct, action);
    if (direct) return keyLabel(direct);
    return `${keyLabel(this.leader)} ${this.label(action) || `${this.label('palette')}${action}`}`;
  }

  /** All its keys after the leader, for help. */
  labels(wanted: ActionName | { command: string }): string {
    return listed(keysFor(this.afterLeader, wanted));
  }

  directLabels(wanted: ActionName | { command: string }): string {
    return listed(keysFor(this.direct, wanted));
  }
}
