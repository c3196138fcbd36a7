import { stripVTControlCharacters } from 'node:util';
import { plainLine } from '../../text/plain';

// Enough for the lines that are shown, with their colours, however much a command prints.
const KEPT_LENGTH = 4096;
const SHOWN_LINES = 6;
// What a progress bar sends to start its line again: a carriage return, or a move to the first column.
const LINE_RESTART = /\r|\x1b\[[01]?G/;
// The rest of it comes with the next piece.
const UNFINISHED_SEQUENCE = /\x1b(\[[0-?]*|\][^\x07\x1b\n]*\x1b?)?$/;

/** The end of all the output so far. It stays raw, since a piece can end in the middle of a line or a sequence. */
export function withProgress(output: string, piece: string): string {
  return (output + piece).slice(-KEPT_LENGTH);
}

function lastDrawn(line: string): string {
  const versions = line.split(LINE_RESTART).map((version) => plainLine(stripVTControlCharacters(version)));
  return versions.findLast((version) => version !== '') ?? '';
}

/** The last lines that are not blank, as plain text. */
export function progressLines(output: string): string[] {
  const lines = output.replace(UNFINISHED_SEQUENCE, '').split('\n');
  const firstIsCut = output.length === KEPT_LENGTH && lines.length > 1;
  return lines
    .slice(firstIsCut ? 1 : 0)
    .map(lastDrawn)
    .filter((line) => line !== '')
    .slice(-SHOWN_LINES);
}
