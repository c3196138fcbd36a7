import { appendFileSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../system/private-folder';

/** Lines in a file that keeps one older generation, so it never takes much more than twice `maxBytes`. */
export class BoundedLog {
  private readonly older: string;

  constructor(
    private readonly file: string,
    private readonly maxBytes: number,
  ) {
    this.older = `${file}.1`;
  }

  /** Never throws: a full disk must not stop what is being logged. */
  append(line: string): void {
    try {
      const size = statSync(this.file, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(dirname(this.file), { recursive: true, mode: PRIVATE_FOLDER });
      else if (size > this.maxBytes) renameSync(this.file, this.older);
      appendFileSync(this.file, `${line}\n`, { mode: PRIVATE_FILE });
    } catch {
      // There is nowhere left to report it; the status line says that saving fails.
    }
  }

  /** The lines as JSON, less any that a crash or a full disk cut short. */
  parsed<Entry>(): Entry[] {
    return this.lines().flatMap((line) => {
      try {
        return JSON.parse(line) as Entry;
      } catch {
        return [];
      }
    });
  }

  lines(): string[] {
    const files = [this.older, this.file].filter((file) => statSync(file, { throwIfNoEntry: false }));
    return files.flatMap((file) => readFileSync(file, 'utf8').split('\n').filter(Boolean));
  }
}
