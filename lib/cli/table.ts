import { eastAsianWidth } from 'get-east-asian-width';
import { plainLine } from '../text/plain';
import { usesColour, write } from './output';

/** Text, with the parameters of an SGR sequence if it has a colour. */
type Cell = string | { text: string; colour: string };

function widthOf(text: string): number {
  return [...text].reduce((width, character) => width + eastAsianWidth(character.codePointAt(0) ?? 0), 0);
}

/** Prints columns under a heading. The last is not padded, so it may be long. */
export function printTable(heading: string[], rows: Cell[][]): void {
  const coloured = usesColour();
  const cells = [heading.map((text) => ({ text, colour: '2' })), ...rows].map((row) =>
    row.map((cell) =>
      typeof cell === 'string' ? { text: plainLine(cell), colour: '' } : { ...cell, text: plainLine(cell.text) },
    ),
  );
  const widths = heading.map((_, column) => Math.max(...cells.map((row) => widthOf(row[column]?.text ?? ''))));
  const lines = cells.map((row) =>
    row
      .map(({ text, colour }, column) => {
        const padding = ' '.repeat((widths[column] ?? 0) - widthOf(text));
        return (coloured && colour ? `\x1b[${colour}m${text}\x1b[m` : text) + padding;
      })
      .join('  ')
      .trimEnd(),
  );
  write(`${lines.join('\n')}\n`);
}

/** Swedish dates are ISO 8601, in local time. */
export const localTime = (at: string): string => new Date(at).toLocaleString('sv');
