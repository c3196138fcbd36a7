// What is saved of each turn of one agent. It lies beside the state, which is written whole at every change.
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import { readOrNull } from '../../git/files';
import { Scope } from '../../lifetime/scope';
import { Saver } from '../../store/saver';
import { replaceFile } from '../../store/write-file';
import { savedFlag, savedList, savedText } from '../agent/part';

// Weeks of work, in a file that is still quick to write.
const TURNS_KEPT = 1000;
// Lets the changes of one moment be written together.
const SAVE_SOON_MS = 50;

/** A stretch in which another agent had a turn in the same folder. */
const overlap = z.looseObject({
  agentId: z.string(),
  name: z.string(),
  /** Zero for an undo or redo of that agent's. */
  turn: z.int(),
  /** The checkpoints around that stretch. Null is this turn's own. */
  from: savedText,
  to: savedText,
});

const size = z.object({ files: z.int(), added: z.int(), removed: z.int() });
const restoration = z.object({ undoes: z.boolean(), merged: z.array(z.tuple([z.string(), z.string()])) });

const entry = z.looseObject({
  number: z.int(),
  prompt: savedText,
  began: z.string(),
  ended: savedText,
  outcome: z._default(z.nullable(z.enum(['finished', 'failed', 'interrupted', 'cut-off'])), null),
  /** The top of the checkout that its checkpoints are of. */
  top: savedText,
  /** The moment that `before` stands for. */
  openedMs: z._default(z.number(), 0),
  before: savedText,
  after: savedText,
  /** Why it lacks a checkpoint, or why one is not exact. */
  problem: savedText,
  changes: z._default(z.nullable(size), null),
  leftOut: savedList,
  /** The files that its tools named, as real paths. */
  written: savedList,
  /** It may have written others too, as by a shell command. */
  wroteUnnamed: savedFlag,
  overlaps: z._default(z.array(overlap), []),
  undone: savedFlag,
  /** When it was last undone or redone. */
  restoredAt: savedText,
  /** The folder as it was before each undo and redo, the latest last. */
  overwritten: savedList,
  /** An undo or redo that has begun to write, and the object of each file that it merged. */
  unfinished: z._default(z.nullable(restoration), null),
});

const schema = z.looseObject({
  turns: z._default(z.array(entry), []),
  /** The folder as it was when the user last reviewed it. */
  reviewed: savedText,
});

export type TurnEntry = Readonly<z.infer<typeof entry>>;

export function checkpointsOf({ before, after, overlaps, overwritten }: TurnEntry): Checkpoint[] {
  const all = [before, after, ...overlaps.flatMap(({ from, to }) => [from, to]), ...overwritten];
  return all.filter((checkpoint) => checkpoint !== null);
}

export class Ledger {
  readonly saver: Saver;
  /** Nothing may be changed before this has resolved. */
  readonly loaded: Promise<void>;
  private readonly scope = new Scope();
  private readonly file: string;
  private saved = schema.parse({});

  constructor(folder: string, mayWrite: () => Promise<boolean>, log: (error: unknown) => void) {
    this.file = join(folder, 'turns.json');
    const write = async (): Promise<void> => {
      if (await mayWrite()) await replaceFile(this.file, JSON.stringify(this.saved));
    };
    this.saver = new Saver(write, this.scope);
    this.loaded = this.load().catch(log);
  }

  /** Oldest first. */
  get turns(): readonly TurnEntry[] {
    return this.saved.turns;
  }

  get reviewed(): Checkpoint | null {
    return this.saved.reviewed;
  }

  find(number: number): TurnEntry | undefined {
    return this.turns.findLast((turn) => turn.number === number);
  }

  /** A state that was put back from an older copy counts some numbers again, and those turns make way. */
  add(turn: Pick<TurnEntry, 'number' | 'began' | 'prompt'>): void {
    const earlier = this.turns.filter(({ number }) => number < turn.number);
    this.replace({ turns: [...earlier, entry.parse(turn)].slice(-TURNS_KEPT) });
  }

  amend(number: number, changes: (turn: TurnEntry) => Partial<TurnEntry>): void {
    this.replace({ turns: this.turns.map((turn) => (turn.number === number ? { ...turn, ...changes(turn) } : turn)) });
  }

  markReviewed(checkpoint: Checkpoint | null): void {
    this.replace({ reviewed: checkpoint });
  }

  /** Resolves when no write is under way. Later changes are not saved. */
  async close(how: 'saved' | 'dropped'): Promise<void> {
    await this.loaded;
    if (how === 'dropped' || this.turns.length === 0) this.scope.close();
    await this.saver.flush();
    this.scope.close();
  }

  private replace(changes: Partial<z.infer<typeof schema>>): void {
    this.saved = { ...this.saved, ...changes };
    this.saver.schedule(SAVE_SOON_MS);
  }

  private async load(): Promise<void> {
    const bytes = await readOrNull(this.file);
    if (!bytes) return;
    try {
      this.saved = schema.parse(JSON.parse(bytes.toString()));
    } catch (error) {
      await rename(this.file, `${this.file}.damaged`);
      throw error;
    }
  }
}
