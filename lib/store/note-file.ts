import { readFileSync } from 'node:fs';
import type * as z from 'zod/mini';
import type { Scope } from '../lifetime/scope';
import { Saver } from './saver';
import { replaceFile } from './write-file';

/** A small value of the session's own that is saved apart from the state. It is read when it is first needed. */
export class NoteFile<Value> {
  private readonly saver: Saver;
  private current: Value | undefined;
  private isChanged = false;

  /** The schema gives its defaults for a file that is missing or damaged. */
  constructor(
    private readonly file: string,
    private readonly schema: z.ZodMiniType<Value>,
    private readonly saveWithinMs: number,
    scope: Scope,
  ) {
    this.saver = new Saver(() => replaceFile(file, JSON.stringify(this.current)), scope);
  }

  get value(): Value {
    return (this.current ??= this.read());
  }

  set value(value: Value) {
    this.current = value;
    this.isChanged = true;
    this.saver.schedule(this.saveWithinMs);
  }

  async save(): Promise<void> {
    if (this.isChanged) await this.saver.flush();
  }

  private read(): Value {
    try {
      return this.schema.parse(JSON.parse(readFileSync(this.file, 'utf8')));
    } catch {
      return this.schema.parse({});
    }
  }
}
