import { readFile, stat } from 'node:fs/promises';
import { codeOf, messageOf, Refusal } from '../errors/refusal';
import { Signal } from '../lifetime/signal';
import { unlessStalled } from '../system/stalling-paths';
import { DEFAULTS } from './defaults';
import { parseConfig } from './parse';
import type { Config } from './types';

// A thousand times a real one.
const MAX_CONFIG_BYTES = 1024 * 1024;

function nullIfMissing(error: unknown): null {
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
  throw error;
}

/** The user's optional file. nsq never writes it. It may be a link to anywhere, so it can stall. */
export class ConfigFile {
  /** The last good settings. Changed in place, so that all who hold it see the new ones. */
  readonly config: Config = { ...DEFAULTS };
  /** Why the file as it now stands is not in use. */
  mistake: Refusal | null = null;
  readonly changed = new Signal();
  private stamp: string | undefined;
  private refreshing: Promise<void> | undefined;

  private constructor(private readonly file: string) {}

  static async read(file: string): Promise<ConfigFile> {
    const configFile = new ConfigFile(file);
    await configFile.refresh();
    return configFile;
  }

  /** Reads the file again if it has changed. Never rejects. */
  refresh(): Promise<void> {
    this.refreshing ??= this.readIfChanged().finally(() => (this.refreshing = undefined));
    return this.refreshing;
  }

  private async readIfChanged(): Promise<void> {
    const { file } = this;
    try {
      const stats = await unlessStalled(file, () => stat(file).catch(nullIfMissing));
      const stamp = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
      if (stamp === this.stamp) return;
      this.stamp = stamp;
      if (stats && (!stats.isFile() || stats.size > MAX_CONFIG_BYTES))
        throw new Error('it is not a text file of under 1 MB');
      const bytes = stats && (await unlessStalled(file, () => readFile(file)));
      Object.assign(this.config, bytes ? await parseConfig(bytes, file) : DEFAULTS);
      this.mistake = null;
    } catch (error) {
      const isInFile = error instanceof Refusal && error.code === 'bad-config';
      // What stood in the way may pass without the file changing.
      if (!isInFile) this.stamp = undefined;
      const unreadable = `${file} cannot be read: ${messageOf(error)}. Fix it, or move it away.`;
      this.mistake = error instanceof Refusal ? error : new Refusal('unreadable-file', unreadable);
    }
    this.changed.emit();
  }
}
