import { readFileSync, statSync } from 'node:fs';
import { messageOf, Refusal } from '../errors/refusal';
import { Signal } from '../lifetime/signal';
import { DEFAULTS } from './defaults';
import { parseConfig } from './parse';
import type { Config } from './types';

// A thousand times a real one.
const MAX_CONFIG_BYTES = 1024 * 1024;

/** The user's optional file. nsq never writes it. */
export class ConfigFile {
  /** The last good settings. Changed in place, so that all who hold it see the new ones. */
  readonly config: Config = { ...DEFAULTS };
  /** Why the file as it now stands is not in use. */
  mistake: Refusal | null = null;
  readonly changed = new Signal();
  private stamp: string | undefined;

  constructor(private readonly file: string) {
    this.refresh();
  }

  /** Reads the file again if it has changed. */
  refresh(): void {
    try {
      const stats = statSync(this.file, { throwIfNoEntry: false });
      const stamp = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
      if (stamp === this.stamp) return;
      this.stamp = stamp;
      if (stats && (!stats.isFile() || stats.size > MAX_CONFIG_BYTES))
        throw new Error('it is not a text file of under 1 MB');
      Object.assign(this.config, stats ? parseConfig(readFileSync(this.file), this.file) : DEFAULTS);
      this.mistake = null;
    } catch (error) {
      this.mistake =
        error instanceof Refusal
          ? error
          : new Refusal(
              'unreadable-file',
              `${this.file} cannot be read: ${messageOf(error)}. Fix it, or move it away.`,
            );
    }
    this.changed.emit();
  }
}
