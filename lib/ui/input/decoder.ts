import type { InputEvent } from './events';
import { csiEvent, legacyKey, mouseEvent, ss3Event } from './sequences';

export const MAX_PASTE_BYTES = 4 << 20;
const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';

// Each pattern matches a whole sequence, or its start where the input ends: then its last group is undefined.
const OLD_MOUSE = /\x1b\[M(?:([ -\xff]{3})|[ -\xff]{0,2}$)/y;
const CSI = /\x1b\[([ -?]{0,256})(?:([@-~])|$)/y;
const SS3 = /\x1bO(\d?)(?:([A-Za-z])|$)/y;
// Only the strings that a terminal really sends, since `ESC ]` and `ESC P` are also Alt chords.
const STRING = /\x1b(\]\d+;|P>\||P[01][$+]r|_G[a-z]=)([ -~\x80-\xff]{0,4096})(?:(\x07|\x1b\\)|\x1b?$)/y;
const STRING_START = /\x1b(?:\]\d{0,8}|P(?:>|[01][$+]?)?|_(?:G[a-z]?)?)?$/y;
const UTF8 =
  /([\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})|(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/y;
const INCOMPLETE = -1;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function fromUtf8(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

/** TurnSignals a terminal's bytes into events, wherever the stream is cut. It has no clock: see `waitingFor`. */
export class Decoder {
  /** Bytes, one a character. */
  private pending = '';
  private paste: { parts: string[]; length: number } | null = null;

  constructor(private readonly emit: (event: InputEvent) => void) {}

  /**
   * What is held back until more comes or `flush` is called: a `key` if it is complete as it stands, as a lone Escape
   * is, or else the rest of a `sequence`.
   */
  get waitingFor(): 'key' | 'sequence' | null {
    if (this.paste) return 'sequence';
    if (this.pending === '') return null;
    return /^\x1b[ -~]?$/.test(this.pending) ? 'key' : 'sequence';
  }

  feed(bytes: Buffer): void {
    const text = this.pending + bytes.toString('latin1');
    let at = 0;
    this.pending = '';
    while (at < text.length) {
      const next = this.paste ? this.readPaste(text, at) : this.read(text, at);
      if (next === INCOMPLETE) break;
      at = next;
    }
    this.pending = text.slice(at);
  }

  /** Nothing more has come. */
  flush(): void {
    const { pending, waitingFor } = this;
    this.pending = '';
    if (this.paste) this.endPaste();
    else if (waitingFor === 'key') this.emitKey(pending.at(-1)!, pending.length === 2);
  }

  private read(text: string, at: number): number {
    if (text[at] !== '\x1b') return this.readCharacter(text, at, false);
    if (text.startsWith(PASTE_START, at)) {
      this.paste = { parts: [], length: 0 };
      return at + PASTE_START.length;
    }
    if (matchAt(STRING_START, text, at)) return INCOMPLETE;
    for (const pattern of [OLD_MOUSE, CSI, SS3, STRING]) {
      const match = matchAt(pattern, text, at);
      if (!match) continue;
      if (match.at(-1) === undefined) return INCOMPLETE;
      const event = sequenceEvent(pattern, match[1]!, match[2]!);
      if (event) this.emit(event);
      return at + match[0].length;
    }
    return text[at + 1] === '\x1b' ? this.readCharacter(text, at, false) : this.readCharacter(text, at + 1, true);
  }

  private readCharacter(text: string, at: number, alt: boolean): number {
    const match = text[at]! < '\x80' ? null : matchAt(UTF8, text, at);
    if (match && match[1] === undefined) return INCOMPLETE;
    // A byte that is no UTF-8 is taken for Latin-1.
    const [character] = match ? fromUtf8(match[0]) : text[at]!;
    if (character! < '\x80' || character! >= '\xa0') this.emitKey(character!, alt);
    return at + (match?.[0].length ?? 1);
  }

  private emitKey(character: string, alt: boolean): void {
    this.emit({ type: 'key', key: legacyKey(character, alt) });
  }

  private readPaste(text: string, at: number): number {
    const paste = this.paste!;
    const marker = text.indexOf(PASTE_END, at);
    const lastEscape = text.lastIndexOf('\x1b');
    const cutMarker = lastEscape >= at && PASTE_END.startsWith(text.slice(lastEscape));
    const end = marker >= 0 ? marker : cutMarker ? lastEscape : text.length;
    paste.length += end - at;
    if (paste.length <= MAX_PASTE_BYTES) paste.parts.push(text.slice(at, end));
    if (marker < 0) return end > at ? end : INCOMPLETE;
    this.endPaste();
    return marker + PASTE_END.length;
  }

  private endPaste(): void {
    const { parts, length } = this.paste!;
    this.paste = null;
    this.emit(
      length > MAX_PASTE_BYTES ? { type: 'oversized-paste' } : { type: 'paste', text: fromUtf8(parts.join('')) },
    );
  }
}

function sequenceEvent(pattern: RegExp, first: string, second: string): InputEvent | null {
  if (pattern === CSI) return csiEvent(first, second);
  if (pattern === SS3) return ss3Event(first, second);
  if (pattern === STRING) return { type: 'reply', text: first + second };
  return mouseEvent(first.charCodeAt(0) - 32, first.charCodeAt(1) - 32, first.charCodeAt(2) - 32, false);
}
