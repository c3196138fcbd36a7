import { readFile } from 'node:fs/promises';
import type { SessionPaths } from '../protocol/paths';
import { LongTexts, namesIn } from './long-texts';
import type { SavedState } from './state';
import { replaceFile } from './write-file';

const readOrEmpty = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');

/** Writes a session's state, with its previous copy and its long texts. One write at a time. */
export class StateFile {
  private texts: LongTexts | undefined;
  private written = '';

  constructor(private readonly paths: SessionPaths) {}

  async write(state: SavedState): Promise<void> {
    const { paths } = this;
    if (!this.texts) {
      this.written = await readOrEmpty(paths.state);
      this.texts = new LongTexts(paths.texts, namesIn(this.written + (await readOrEmpty(paths.previousState))));
    }
    const json = `${await this.texts.stringify(state)}\n`;
    if (json === this.written) return;
    await replaceFile(paths.state, json, paths.previousState);
    const previous = this.written;
    this.written = json;
    await this.texts.removeAllBut(namesIn(json + previous));
  }
}
