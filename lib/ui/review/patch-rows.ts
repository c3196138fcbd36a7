// A patch as files and rows, each row with its line numbers.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileChange } from '../../protocol/turns';

// A millisecond or two of work, after which the panes have their turn.
const LINES_AT_ONCE = 2000;
export const MAX_ROWS = 500_000;

const KINDS: Record<string, Row['kind']> = { '+': 'added', '-': 'removed', ' ': 'same', '\\': 'note' };

export interface Row {
  readonly file: PatchFile;
  readonly kind: 'file' | 'hunk' | 'same' | 'added' | 'removed' | 'note';
  /** As in the patch, with its mark. */
  readonly text: string;
  /** Its line in each version. A version that lacks it has the line that follows. */
  readonly oldLine: number;
  readonly newLine: number;
  /** The row that it replaces, or is replaced by. */
  partner?: Row;
}

export interface PatchFile {
  readonly change: FileChange;
  /** Its first line in the patch. */
  header: string;
  /** Differs once its content does. */
  version: string;
  /** The first is of the kind `file`. */
  readonly rows: Row[];
}

function emptyFile(change: FileChange): PatchFile {
  const file: PatchFile = { change, header: '', version: change.kind, rows: [] };
  file.rows.push({ file, kind: 'file', text: change.path, oldLine: 0, newLine: 0 });
  return file;
}

class RowReader {
  private fileIndex = -1;
  private inHeader = false;
  private oldLine = 0;
  private newLine = 0;
  /** The removed rows that the next added ones replace, in order. */
  private replaced: Row[] = [];
  private pairs = 0;

  constructor(private readonly files: PatchFile[]) {}

  take(text: string): void {
    if (text.startsWith('diff --git ')) return this.beginFile(text);
    const file = this.files[this.fileIndex];
    if (!file) return;
    const hunk = text[0] === '@' && /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(text);
    if (hunk) {
      this.inHeader = false;
      [this.oldLine, this.newLine] = [Number(hunk[1]), Number(hunk[2])];
      return this.add(file, 'hunk', text);
    }
    // An empty line is an unchanged one, where git is set to leave its space out.
    if (!this.inHeader) return this.add(file, KINDS[text[0] ?? ' '] ?? 'note', text);
    file.version = /^index \w+\.\.(\w{7})/.exec(text)?.[1] ?? file.version;
    if (/^(old mode|new mode) /.test(text)) this.add(file, 'note', text);
    if (text.startsWith('Binary files ')) this.add(file, 'note', 'A binary file');
  }

  private beginFile(header: string): void {
    // A file that has become a link comes twice.
    if (this.files[this.fileIndex]?.header !== header) this.fileIndex++;
    const file = this.files[this.fileIndex];
    if (file) file.header = header;
    this.inHeader = true;
    [this.oldLine, this.newLine] = [0, 0];
  }

  private add(file: PatchFile, kind: Row['kind'], text: string): void {
    const row: Row = { file, kind, text, oldLine: this.oldLine, newLine: this.newLine };
    file.rows.push(row);
    if (kind === 'same' || kind === 'removed') this.oldLine++;
    if (kind === 'same' || kind === 'added') this.newLine++;
    if (kind !== 'note') this.pair(row);
  }

  private pair(row: Row): void {
    if (row.kind === 'added') {
      row.partner = this.replaced[this.pairs++];
      if (row.partner) row.partner.partner = row;
      return;
    }
    if (row.kind !== 'removed' || this.pairs > 0) [this.replaced, this.pairs] = [[], 0];
    if (row.kind === 'removed') this.replaced.push(row);
  }
}

/** `changes` are in the order of the patch. `isCut` if it has more rows than are shown. */
export async function readPatch(patch: string, changes: FileChange[]): Promise<{ files: PatchFile[]; isCut: boolean }> {
  const files = changes.map(emptyFile);
  const reader = new RowReader(files);
  let start = 0;
  for (let count = 1; start < patch.length && count <= MAX_ROWS; count++) {
    const found = patch.indexOf('\n', start);
    const end = found < 0 ? patch.length : found;
    reader.take(patch.slice(start, end));
    start = end + 1;
    if (count % LINES_AT_ONCE === 0) await nextTurn();
  }
  return { files, isCut: start < patch.length };
}

/** The rows of the hunk that this row is in, from its `@@` line. Empty outside one. */
export function hunkAround(row: Row): Row[] {
  const { rows } = row.file;
  const index = rows.indexOf(row);
  const start = rows.findLastIndex(({ kind }, at) => kind === 'hunk' && at <= index);
  if (start < 0) return [];
  const end = rows.findIndex(({ kind }, at) => kind === 'hunk' && at > start);
  return rows.slice(start, end < 0 ? undefined : end);
}
