// What the next host needs to rebuild a pane exactly: a snapshot, all that has happened since, and the latest note
// of the pane's owner.
import type { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import type { Size } from '../protocol/program';
import type { JournalFile, JournalRecord } from '../system/journal-file';
import type { EmulatorState } from './emulator/emulator';

const TYPES = { snapshot: 1, output: 2, resize: 3, note: 4 };
// A new snapshot frees the records before it, and spares the next host parsing them. It copies all the scrollback, so
// it waits until those records are a fair share of that. During a flood they may grow to several times its size.
const SNAPSHOT_SOON = { afterBytes: 128 << 10, afterShare: 0.25, withinMs: 2000 };
const SNAPSHOT_NOW_AFTER_BYTES = 4 << 20;

// It loads in a few milliseconds, which a host with no panes need not spend.
const v8 = (): typeof import('node:v8') => process.getBuiltinModule('node:v8');

interface PaneSnapshot {
  screen: EmulatorState;
  title: string;
  /** How many status reports the pane has had. */
  reportCount: number;
}

export interface PaneNote {
  /** The owner's own. */
  value: unknown;
  /** It has taken in this many of the reports. */
  reportCount: number;
  unreadInput?: Buffer;
}

interface Resize {
  size: Size;
  hasProgram: boolean;
}

interface JournaledPane {
  snapshot(): PaneSnapshot;
  /** All the output that has been recorded is on the screen, and ends outside a sequence. */
  isSettled(): boolean;
}

interface Replay {
  snapshot(snapshot: PaneSnapshot): void;
  output(bytes: Buffer): void;
  resize(resize: Resize): void;
}

export class PaneJournal {
  private readonly nextSnapshot: Timer;
  private note: JournalRecord | null = null;
  private bytesSinceSnapshot = 0;
  private snapshotDueAfterBytes = SNAPSHOT_SOON.afterBytes;

  constructor(
    readonly file: JournalFile,
    private readonly pane: JournaledPane,
    scope: Scope,
  ) {
    this.nextSnapshot = new Timer(scope);
    scope.defer(() => file.close());
  }

  /** Plays what an earlier host has recorded, and returns its last note. */
  replay(to: Replay): PaneNote | null {
    for (const { type, bytes } of this.file.read()) {
      if (type === TYPES.snapshot) to.snapshot(v8().deserialize(bytes) as PaneSnapshot);
      else this.bytesSinceSnapshot += bytes.length;
      if (type === TYPES.output) to.output(bytes);
      if (type === TYPES.resize) to.resize(v8().deserialize(bytes) as Resize);
      if (type === TYPES.note) this.note = { type, bytes: Buffer.from(bytes) };
    }
    return this.note && (v8().deserialize(this.note.bytes) as PaneNote);
  }

  /** Before they are parsed. */
  recordOutput(bytes: Buffer): void {
    if (this.bytesSinceSnapshot > SNAPSHOT_NOW_AFTER_BYTES) this.takeSnapshotIfSettled();
    this.append({ type: TYPES.output, bytes });
  }

  recordResize(resize: Resize): void {
    this.append({ type: TYPES.resize, bytes: v8().serialize(resize) });
  }

  recordNote(note: PaneNote): void {
    const bytes = v8().serialize(note);
    if (this.note?.bytes.equals(bytes)) return;
    this.note = { type: TYPES.note, bytes };
    this.append(this.note);
  }

  takeSnapshot(): void {
    const snapshot = { type: TYPES.snapshot, bytes: v8().serialize(this.pane.snapshot()) };
    this.file.replace(this.note ? [snapshot, this.note] : [snapshot]);
    this.bytesSinceSnapshot = 0;
    this.snapshotDueAfterBytes = Math.max(SNAPSHOT_SOON.afterBytes, snapshot.bytes.length * SNAPSHOT_SOON.afterShare);
    this.nextSnapshot.cancel();
  }

  private takeSnapshotIfSettled(): void {
    // A sequence that never ends must not grow the file for ever.
    const isOverdue = this.bytesSinceSnapshot > 4 * SNAPSHOT_NOW_AFTER_BYTES;
    if (isOverdue || this.pane.isSettled()) this.takeSnapshot();
  }

  private append(record: JournalRecord): void {
    this.file.append(record);
    this.bytesSinceSnapshot += record.bytes.length;
    if (this.bytesSinceSnapshot > this.snapshotDueAfterBytes || !this.file.isWhole)
      this.nextSnapshot.setIfIdle(SNAPSHOT_SOON.withinMs, () => this.takeSnapshotIfSettled());
  }
}
