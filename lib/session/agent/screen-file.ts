import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Scope } from '../../lifetime/scope';
import type { Pane } from '../../panes/pane';
import { Saver } from '../../store/saver';
import { replaceFile } from '../../store/write-file';

// What a crash can cost of a command's output.
const SAVE_SCREEN_MS = 3000;

/** Keeps a pane's screen and scrollback on disk, so that the next host can show them. */
export class ScreenFile {
  readonly saver: Saver;
  private readonly scope = new Scope();
  private readonly file: string;
  private savedRevision: number;

  constructor(
    private readonly pane: Pane,
    folder: string,
  ) {
    this.file = join(folder, 'screen.txt');
    this.saver = new Saver(() => this.save(), this.scope);
    this.savedRevision = pane.revision;
    this.scope.defer(pane.output.listen(() => this.saver.schedule(SAVE_SCREEN_MS)));
    this.scope.defer(pane.exited.listen(() => void this.saver.flush()));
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
    await replaceFile(this.file, await this.pane.snapshot());
    this.savedRevision = revision;
  }
}
