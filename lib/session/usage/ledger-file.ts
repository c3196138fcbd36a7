import { appendFile, mkdir, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Scope } from '../../lifetime/scope';
import { Saver } from '../../store/saver';
import { type LedgerLine, ledgerText } from '../../store/usage-ledger';
import { replaceFile } from '../../store/write-file';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../../system/private-folder';

/** Adds lines to an agent's ledger, and keeps them until the disk has taken them. */
export class LedgerFile {
  readonly scope = new Scope();
  readonly saver = new Saver(() => this.write(), this.scope);
  private readonly unwritten: LedgerLine[] = [];

  constructor(readonly path: string) {}

  add(line: LedgerLine): void {
    this.unwritten.push(line);
    this.saver.schedule(0);
  }

  async close(): Promise<void> {
    await this.saver.flush();
    this.scope.close();
  }

  /** Call it once it is closed. */
  async replace(lines: LedgerLine[]): Promise<void> {
    if (lines.length > 0) await replaceFile(this.path, ledgerText(lines));
    else await rm(this.path, { force: true });
  }

  private async write(): Promise<void> {
    const lines = [...this.unwritten];
    if (lines.length === 0) return;
    await mkdir(dirname(this.path), { recursive: true, mode: PRIVATE_FOLDER });
    await appendFile(this.path, ledgerText(lines), { mode: PRIVATE_FILE });
    this.unwritten.splice(0, lines.length);
  }
}
