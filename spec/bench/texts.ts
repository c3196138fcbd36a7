import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const WORDS =
  'the host parses what each program prints and paints only the cells that have changed since last time'.split(' ');
const HAN = [...'終端多重化器の画面は変更された部分だけを描き直す한글도같이쓴다'];
const pick = <T>(items: T[], line: number, place: number): T =>
  items[(line * 7 + place * (1 + (line % 5))) % items.length];
const some = (count: number, make: (place: number) => string) =>
  Array.from({ length: count }, (_, place) => make(place));

// Each fits a pane of a quarter of the screen.
export const LINES = {
  plain: (line: number) => some(6 + (line % 5), (place) => pick(WORDS, line, place)).join(' '),
  coloured: (line: number) =>
    some(
      6 + (line % 5),
      (place) => `\x1b[${place % 3 ? 31 + (place % 6) : `1;38;5;${line % 256}`}m${pick(WORDS, line, place)}\x1b[m`,
    ).join(' '),
  CJK: (line: number) => some(20 + (line % 12), (place) => pick(HAN, line, place)).join(''),
};
export type Kind = keyof typeof LINES;

export interface Text {
  file: string;
  /** Its last lines, as a screen shows them. */
  end: string[];
}

const numbered = (kind: Kind, line: number) => `${line} ${LINES[kind](line)}`;

export function textOf(folder: string, kind: Kind, size: { bytes: number } | { lines: number }): Text {
  const lines: string[] = [];
  for (
    let bytes = 0;
    'bytes' in size ? bytes < size.bytes : lines.length < size.lines;
    bytes += Buffer.byteLength(lines.at(-1)) + 1
  ) {
    lines.push(numbered(kind, lines.length));
  }
  const file = join(folder, `${kind}-${lines.length}.txt`);
  if (!existsSync(file)) writeFileSync(file, `${lines.join('\n')}\n`);
  return { file, end: lines.slice(-15).map((line) => line.replace(/\x1b\[[\d;]*m/g, '')) };
}
