// What one agent is to the host that takes over. Its note lies in its pane's journal, and is written at each change, so
// the record in it is newer than the one on disk and agrees with the driver's state.
import { closeSync } from 'node:fs';
import type { Pane, PaneHandle } from '../../panes/pane';
import type { PtyHandle } from '../../panes/pty';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Environment } from '../../protocol/program';
import type { Fact } from '../../status/facts';
import type { SavedAgent } from '../../store/state';
import { JournalFile } from '../../system/journal-file';
import type { LaunchEnvironments, SavedProcesses } from '../launch/process-runner';
import type { Phase } from './describe';
import { queue } from './parts/queue';
import {
  type AgentRecord,
  readRecord,
  savedFormOf,
  type UnsavedFields,
  unsavedFieldsOf,
  withUnsavedFields,
} from './record';
import type { Turns } from './turns';

// A longer queue would make each change slow. It is read from the disk, as after any restart.
const MAX_NOTED_QUEUE_CHARS = 256 << 10;

/** What goes to the next host with the descriptors. */
export interface AgentHandover {
  pane: PaneHandle;
  /** `caller` is what the agent was last launched with, before nsq added to it. */
  environments: LaunchEnvironments & { caller?: Environment };
}

interface RecordNote {
  saved: Partial<SavedAgent>;
  unsaved: UnsavedFields;
  hasQueue: boolean;
}

export interface AgentNote {
  record: RecordNote;
  phase: Phase;
  turns: Turns;
  shown: Pick<AgentInfo, 'status' | 'since'>;
  processes: SavedProcesses | null;
  /** Only when the host hands over of its own accord. */
  facts?: Fact[];
}

export interface AgentPast {
  record: AgentRecord;
  note: AgentNote;
  missedReports: string[];
  pty: PtyHandle | null;
  environments: AgentHandover['environments'];
}

const recordNotes = new WeakMap<AgentRecord, RecordNote>();

export function noteOfRecord(record: AgentRecord): RecordNote {
  const known = recordNotes.get(record);
  if (known) return known;
  const prompts = [...record.queue.queue, ...record.queue.typedPrompts.map(({ prompt }) => prompt)];
  const hasQueue = prompts.reduce((sum, { length }) => sum + length, 0) <= MAX_NOTED_QUEUE_CHARS;
  const fields = Object.entries(savedFormOf(record)).filter(([field]) => hasQueue || !(field in queue.schema.shape));
  const note = { saved: Object.fromEntries(fields), unsaved: unsavedFieldsOf(record), hasQueue };
  recordNotes.set(record, note);
  return note;
}

/** Rebuilds the pane from its journal, and gives what that says of the agent. Null if it says nothing. */
export function readPast(
  onDisk: SavedAgent,
  { pane: handle, environments }: AgentHandover,
  pane: Pane,
): AgentPast | null {
  const past = pane.continueJournal(new JournalFile(handle.journal));
  const note = past?.note as AgentNote | null | undefined;
  if (!past || !note) return null;
  const record = withUnsavedFields(readRecord({ ...onDisk, ...note.record.saved }), note.record.unsaved);
  return { record, note, missedReports: past.missedReports, pty: handle.pty, environments };
}

/** False for one that was between two launches, or whose process the keeper did not hold yet. */
export function canTakeOver({ record, note, pty }: AgentPast): boolean {
  if (record.problem !== null) return false;
  if (note.phase === 'running') return note.processes !== null && pty?.pid === record.life.process?.pid;
  return note.phase === 'exited' || note.phase === 'stopped' || note.phase === 'asleep';
}

export function descriptorsOf(pty: PtyHandle | null): number[] {
  return Object.values(pty?.descriptors ?? {}).filter((fd) => fd !== null);
}

export function closeDescriptors(descriptors: number[]): void {
  for (const fd of descriptors) closeSync(fd);
}
