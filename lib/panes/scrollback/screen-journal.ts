// A saved screen is a snapshot, followed by any number of edits. An edit is a line of JSON after a mark that no
// snapshot has. Rows in the scrollback never change, so an edit is only about the tail: the rows that had not settled
// there when the last one was made.
import type { Emulator } from '../emulator/emulator';
import { printedRows } from './snapshot';
import { usedRows } from './text';

const EDIT_MARK = '\x1e';
// Edits may grow to the snapshot's size and this much more. So a new snapshot costs no more than they have.
const SPARE_EDIT_LENGTH = 64 << 10;

/** Of the last `tailLength` characters, `removed` of them from `start` on give way to `text`. */
type Edit = [tailLength: number, start: number, removed: number, text: string];

/** What has been saved so far. */
interface Saved {
  scrollbackEpoch: number;
  /** The tail's first row, counting those that have left the scrollback too. */
  tailRow: number;
  tail: string;
  roomForEdits: number;
}

interface ScreenWriter {
  replace(text: string): Promise<void>;
  append(text: string): Promise<void>;
}

function editBetween(before: string, after: string): Edit {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let sameAtEnd = 0;
  while (start + sameAtEnd < shorter && before.at(-1 - sameAtEnd) === after.at(-1 - sameAtEnd)) sameAtEnd++;
  return [before.length, start, before.length - start - sameAtEnd, after.slice(start, after.length - sameAtEnd)];
}

function parseEdit(line: string): Edit | null {
  try {
    const edit: unknown = JSON.parse(line);
    const fits = Array.isArray(edit) && edit.slice(0, 3).every(Number.isInteger) && typeof edit[3] === 'string';
    return fits ? (edit as Edit) : null;
  } catch {
    return null;
  }
}

/** The snapshot that a saved screen comes to. It ends at an edit that a crash or a full disk has cut short. */
export function withEditsApplied(saved: string): string {
  const [snapshot = '', ...lines] = saved.split(EDIT_MARK);
  let settled = '';
  let tail = snapshot;
  for (const line of lines) {
    const edit = parseEdit(line);
    if (!edit || edit[0] > tail.length) break;
    const [tailLength, start, removed, text] = edit;
    const first = tail.length - tailLength;
    settled += tail.slice(0, first);
    tail = tail.slice(first, first + start) + text + tail.slice(first + start + removed);
  }
  return settled + tail;
}

/** Saves a screen and its scrollback again and again, writing in proportion to what has changed. */
export class ScreenJournal {
  private saved: Saved | null = null;

  constructor(
    private readonly screen: Emulator,
    private readonly writer: ScreenWriter,
  ) {}

  /** One at a time. If it rejects, the next writes the screen whole, so nothing ever follows a torn edit. */
  async save(): Promise<void> {
    const last = this.saved;
    this.saved = null;
    const rows = this.screen.freeze('any width');
    const { epoch: scrollbackEpoch, forgottenRows } = this.screen.scrollbackPosition;
    const end = usedRows(rows);
    // How a row is printed depends on the one after it, and blank rows at the end are left out.
    const tailStart = Math.max(0, usedRows(rows, rows.length - this.screen.rows) - 1);
    const tail = await printedRows(rows, tailStart, end, end - 1);
    const now = { scrollbackEpoch, tailRow: forgottenRows + tailStart, tail };

    if (last?.scrollbackEpoch === scrollbackEpoch && last.tailRow >= forgottenRows && last.roomForEdits > 0) {
      const settled = await printedRows(rows, last.tailRow - forgottenRows, tailStart, end - 1);
      const changed = settled !== '' || tail !== last.tail;
      const line = changed ? `${EDIT_MARK}${JSON.stringify(editBetween(last.tail, settled + tail))}\n` : '';
      if (changed) await this.writer.append(line);
      this.saved = { ...now, roomForEdits: last.roomForEdits - line.length };
    } else {
      const snapshot = (await printedRows(rows, 0, tailStart, end - 1)) + tail;
      await this.writer.replace(snapshot);
      this.saved = { ...now, roomForEdits: snapshot.length + SPARE_EDIT_LENGTH };
    }
  }
}
