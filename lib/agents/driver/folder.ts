import type { DriverPort } from '../adapter';
import { emit } from './emit';

/** Tells the session when the folder in a CLI's hooks changes, as when it moves into a worktree of its own. */
export class ReportedFolder {
  private last: string | undefined;

  constructor(
    private readonly port: DriverPort,
    private readonly startedIn: string,
  ) {}

  note(folder: string | undefined): void {
    if (!folder?.startsWith('/') || folder === this.last) return;
    this.last = folder;
    emit(this.port, { type: 'folder-changed', folder: folder === this.startedIn ? null : folder });
  }
}
