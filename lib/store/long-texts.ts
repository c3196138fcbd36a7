// The state is written whole at each change. So that this costs little, a long text, such as a queued prompt, is
// written once to a file that is named for its hash, and the state has a reference in its place.
import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../system/crypto';
import { replaceFile } from './write-file';

// A file of its own costs two syncs, which a short text is not worth.
const MAX_INLINE_CHARS = 1000;
// Enough of a text's two ends to tell it from the others without reading it all.
const FINGERPRINT_CHARS = 100;
const REFERENCE = /^\(nsq keeps this text in texts\/([0-9a-f]{64})\)$/;

const referenceTo = (name: string): string => `(nsq keeps this text in texts/${name})`;

/** The files that a saved state refers to. */
export function namesIn(json: string): string[] {
  return [...json.matchAll(/ texts\/([0-9a-f]{64})\)"/g)].map(([, name = '']) => name);
}

/** `JSON.parse`, with each reference replaced by its text. One whose file is gone stays, and says so itself. */
export function parseWithTexts(json: string, folder: string): unknown {
  return JSON.parse(json, (_key, value: unknown) => {
    const name = typeof value === 'string' ? REFERENCE.exec(value)?.[1] : undefined;
    try {
      return name === undefined ? value : readFileSync(join(folder, name), 'utf8');
    } catch {
      return value;
    }
  });
}

/** The folder of long texts, for the one process that writes it. */
export class LongTexts {
  private hashed = new Map<string, { text: string; name: string }>();
  private readonly written = new Set<string>();
  private readonly known: Set<string>;

  /** `inUse` are the files that the saved states refer to. No others that are there already are ever removed. */
  constructor(
    private readonly folder: string,
    inUse: string[],
  ) {
    this.known = new Set(inUse);
  }

  /** The value as JSON with references, once every file that it refers to is on disk. */
  async stringify(value: unknown): Promise<string> {
    const earlier = this.hashed;
    this.hashed = new Map();
    const unwritten = new Map<string, string>();
    const replace = (_key: string, text: unknown): unknown => {
      if (typeof text !== 'string' || (text.length <= MAX_INLINE_CHARS && !REFERENCE.test(text))) return text;
      const fingerprint = `${text.length}${text.slice(0, FINGERPRINT_CHARS)}${text.slice(-FINGERPRINT_CHARS)}`;
      const seen = this.hashed.get(fingerprint) ?? earlier.get(fingerprint);
      const name = seen?.text === text ? seen.name : sha256(text);
      this.hashed.set(fingerprint, { text, name });
      if (!this.written.has(name)) unwritten.set(name, text);
      return referenceTo(name);
    };
    const json = JSON.stringify(value, replace, 1);
    for (const [name, text] of unwritten) {
      this.known.add(name);
      await replaceFile(join(this.folder, name), text);
      this.written.add(name);
    }
    return json;
  }

  async removeAllBut(names: string[]): Promise<void> {
    for (const name of this.known) {
      if (names.includes(name)) continue;
      this.known.delete(name);
      this.written.delete(name);
      await rm(join(this.folder, name), { force: true });
    }
  }
}
