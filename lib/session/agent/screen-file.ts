import { existsSync, readFileSync } from 'node:fs';
import { constants, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Scope } from '../../lifetime/scope';
import type { Pane } from '../../panes/pane';
import { ScreenJournal } from '../../panes/scrollback/screen-journal';
import { Saver } from '../../store/saver';
import { replaceFile } from '../../store/write-file';

// What a crash can cost of a command's output.
const SAVE_SCREEN_MS = 3000;
const FILE_NAME = 'screen.txt';

/** Fails if the file is gone, since edits mean nothing without what came before them. */
async function appendToFile(file: string, text: string): Promise<void> {
  const handle = await open(file, constants.O_WRONLY | constants.O_APPEND);
  try {
    await handle.writeFile(text);
    await handle.datasync();
  } finally {
    await handle.close();
  }
}

/** Keeps a pane's screen and scrollback on disk, so that the next host can show them. */
export class ScreenFile {
  readonly saver: Saver;
  private readonly scope = new Scope();
  private readonly file: string;
  private readonly journal: ScreenJournal;
  private savedRevision: number;

  constructor(
    private readonly pane: Pane,
    folder: string,
  ) {
    this.file = join(folder, FILE_NAME);
    this.journal = new ScreenJournal(pane.screen, {
      replace: (text) => replaceFile(this.file, text),
      append: (text) => appendToFile(this.file, text),
    });
    this.saver = new Saver(() => this.save(), this.scope);
    this.savedRevision = pane.revision;
    this.scope.defer(pane.output.listen(() => this.saver.schedule(SAVE_SCREEN_MS)));
    this.scope.defer(pane.exited.listen(() => void this.saver.flush()));
  }

  /** For a screen that will not change. */
  static saveOnce(pane: Pane, folder: string): Promise<void> {
    const file = new ScreenFile(pane, folder);
    file.catchUp();
    return file.close('saved');
  }

  static restoreOnce(pane: Pane, folder: string): void {
    const file = new ScreenFile(pane, folder);
    file.scope.close();
    file.restore();
  }

  static remove(folder: string): Promise<void> {
    return rm(join(folder, FILE_NAME), { force: true });
  }

  /** For a pane that has been taken over with all that it showed, of which the file may lack the end. */
  catchUp(): void {
    this.savedRevision = -1;
    this.saver.schedule(SAVE_SCREEN_MS);
  }

  restore(): void {
    if (!existsSync(this.file)) return;
    this.pane.restore(readFileSync(this.file, 'utf8'));
    this.savedRevision = this.pane.revision;
  }

  /** Resolves when nothing more will be written. */
  async close(lastOutput: 'saved' | 'dropped'): Promise<void> {
    if (lastOutput === 'dropped') this.scope.close();
    await this.saver.flush();
    this.scope.close();
  }

  private async save(): Promise<void> {
    const { revision } = this.pane;
    if (revision === this.savedRevision) return;
    await this.journal.save();
    this.savedRevision = revision;
  }
}
