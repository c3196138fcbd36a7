import { type Comment, placeOf } from '../../protocol/comments';
import type { Size } from '../../protocol/program';
import type { Result } from '../../session/calls/types';
import { type Line, type Span, wrap } from '../chrome/spans';
import { commentsByRow } from './comment-rows';
import type { PatchFile, Row } from './patch-rows';
import { fileTitle, gutterWidth, rowLines } from './row-text';

export type Notes = Result<'reviewNotes'>;

/** A place in a diff that still means something after the diff has been read again. */
interface Place {
  path: string;
  line: number;
  /** How many rows lie above it on screen. */
  rowsAbove: number;
}

/** All the files of a diff as one stream of rows, with a cursor. Only the rows on screen are ever laid out. */
export class DiffView {
  search: RegExp | null = null;
  private rows: Row[] = [];
  private seen = new Set<PatchFile>();
  private comments = new Map<Row, Comment[]>();
  private cursor = 0;
  private top = 0;
  /** The other end of the range that is being chosen. */
  private anchor: number | null = null;
  /** The index of the row on each line, as last drawn. */
  private drawn: number[] = [];

  constructor(
    readonly files: PatchFile[],
    notes: Notes,
  ) {
    this.showNotes(notes);
  }

  get row(): Row | undefined {
    return this.rows[this.cursor];
  }

  get choosesRange(): boolean {
    return this.anchor !== null;
  }

  /** The range, or the cursor's row. A range stays inside the cursor's file. */
  get chosenRows(): Row[] {
    const other = this.anchor ?? this.cursor;
    const rows = this.rows.slice(Math.min(other, this.cursor), Math.max(other, this.cursor) + 1);
    return rows.filter(({ file }) => file === this.row?.file);
  }

  get commentHere(): Comment | undefined {
    return this.row && this.comments.get(this.row)?.at(-1);
  }

  get place(): Place | null {
    const { row } = this;
    return row ? { path: row.file.change.path, line: row.newLine, rowsAbove: this.cursor - this.top } : null;
  }

  get percent(): number {
    return Math.round((100 * ((this.drawn.at(-1) ?? 0) + 1)) / Math.max(1, this.rows.length));
  }

  isSeen(file: PatchFile): boolean {
    return this.seen.has(file);
  }

  /** A file that has been seen folds up to its title, until it changes again. */
  showNotes({ comments, seenFiles }: Notes): void {
    const { place } = this;
    const versions = new Map(seenFiles);
    this.seen = new Set(this.files.filter(({ change, version }) => versions.get(change.path) === version));
    this.comments = commentsByRow(comments, this.files);
    const [{ row }, top] = [this, this.rows[this.top]];
    this.rows = this.files.flatMap((file) => (this.seen.has(file) ? file.rows.slice(0, 1) : file.rows));
    this.anchor = null;
    if (!row || !top || !this.rows.includes(row)) return this.goBackTo(place);
    this.cursor = this.rows.indexOf(row);
    this.top = Math.max(0, this.rows.indexOf(top));
  }

  goBackTo(place: Place | null): void {
    if (!place) return;
    const isInFile = ({ file }: Row): boolean => file.change.path === place.path;
    const atLine = this.rows.findIndex((row) => isInFile(row) && row.newLine >= place.line);
    this.cursor = Math.max(0, atLine < 0 ? this.rows.findLastIndex(isInFile) : atLine);
    this.top = Math.max(0, this.cursor - place.rowsAbove);
  }

  move(by: number): void {
    this.cursor = this.within(this.cursor + by);
  }

  /** Moves the rows under the cursor's place on screen. */
  scroll(by: number): void {
    this.top = this.within(this.top + by);
    this.move(by);
  }

  page(pages: number): void {
    const shownRows = (this.drawn.at(-1) ?? 0) - this.top;
    this.scroll(Math.sign(pages) * Math.max(1, Math.round(Math.abs(pages) * shownRows)));
  }

  /** Brings the next such row to the top, or the one before. False if there is none. */
  goToNext(direction: 1 | -1, wanted: (row: Row) => boolean): boolean {
    for (let index = this.cursor + direction; index >= 0 && index < this.rows.length; index += direction) {
      if (!wanted(this.rows[index]!)) continue;
      this.cursor = this.top = index;
      return true;
    }
    return false;
  }

  goToFile(file: PatchFile): void {
    this.cursor = this.top = this.rows.findIndex((row) => row.file === file);
  }

  /** Goes round at the end. False if no row that is shown has a match. */
  goToMatch(direction: 1 | -1): boolean {
    const { length } = this.rows;
    for (let step = 1; step <= length; step++) {
      const index = (this.cursor + direction * step + length) % length;
      if (!this.search?.test(this.rows[index]!.text)) continue;
      if (!this.drawn.includes(index)) this.top = this.within(index - 3);
      this.cursor = index;
      return true;
    }
    return false;
  }

  toggleRange(): void {
    this.anchor = this.anchor === null ? this.cursor : null;
  }

  /** The mouse is on that line of the screen. Dragging makes a range. */
  point(line: number, dragging: boolean): void {
    const index = this.drawn[Math.min(line, this.drawn.length - 1)] ?? this.top - 1;
    this.anchor = dragging ? (this.anchor ?? this.cursor) : null;
    this.cursor = this.within(index);
  }

  lines({ cols, rows }: Size): Line[] {
    const laidOut = new Map<number, Span[][]>();
    const linesOf = (index: number): Span[][] => {
      if (!laidOut.has(index)) laidOut.set(index, this.layOut(this.rows[index]!, cols));
      return laidOut.get(index)!;
    };
    if (this.rows.length === 0) return [];
    const lowestTop = topFor(this.rows.length - 1, rows, linesOf);
    this.top = Math.min(Math.max(this.top, topFor(this.cursor, rows, linesOf)), this.cursor, lowestTop);

    const other = this.anchor ?? this.cursor;
    const lines: Line[] = [];
    this.drawn = [];
    for (let index = this.top; index < this.rows.length && lines.length < rows; index++) {
      const selected = (index - other) * (index - this.cursor) <= 0;
      for (const spans of linesOf(index).slice(0, rows - lines.length)) {
        lines.push({ spans: [[selected ? '▌' : ' ', 'accent'], ...spans], selected });
        this.drawn.push(index);
      }
    }
    return lines;
  }

  private within(index: number): number {
    return Math.max(0, Math.min(index, this.rows.length - 1));
  }

  private layOut(row: Row, cols: number): Span[][] {
    const width = cols - 1;
    const own =
      row.kind === 'file'
        ? [fileTitle(row.file.change, this.isSeen(row.file), width)]
        : rowLines(row, width, this.search);
    const indent = gutterWidth(row) - 1;
    const comments = (this.comments.get(row) ?? []).flatMap((comment) => {
      const isHere = comment.from === comment.to && (row.kind !== 'file' || comment.from === 0);
      const text = isHere ? comment.text : `${placeOf(comment).slice(comment.path.length + 1)}: ${comment.text}`;
      return wrap(text, width - indent - 2).map((piece): Span[] => [[' '.repeat(indent)], [`┃ ${piece}`, 'attention']]);
    });
    return [...own, ...comments];
  }
}

/** The first row of a screen of that height whose last row is `last`. */
function topFor(last: number, height: number, linesOf: (index: number) => unknown[]): number {
  let top = last;
  for (let used = linesOf(last).length; top > 0; top--) {
    used += linesOf(top - 1).length;
    if (used > height) break;
  }
  return top;
}
