import { Timer } from '../../lifetime/timer';
import type { DriverCore } from './core';
import { emit } from './emit';
import { parseReport, type Report } from './reports';

// The hook for the same dialog is on its way, or the dialog is about to be granted unseen.
const REPORTED_DIALOG_HOLD_MS = 2000;
// How long after a report of work a hook may still come, and say more about the prompt.
const HOOK_FOLLOWS_WITHIN_MS = 3000;

interface ReportHabits {
  /** Takes a report of the program's own record, in place of `moveTurn`. */
  own?(report: Report): void;
  /** A report says that a dialog is open. A request that is opened now is shown in its place. */
  blocked?(): void;
  /** A report says that no dialog is open any more. */
  unblocked?(report: Report): void;
}

/** Follows a CLI's status reports, beside its hooks or without them. */
export class ReportFollower {
  private readonly reportedDialog: Timer;

  constructor(
    private readonly core: DriverCore,
    private readonly habits: ReportHabits = {},
  ) {
    this.reportedDialog = new Timer(core.port.scope);
    // A dialog that the last host knew of. The driver has all its parts only once its constructor has run.
    if (core.board.blocked) queueMicrotask(() => core.board.blocked && this.showDialog());
  }

  take(text: string): void {
    const report = parseReport(text);
    if (!report) return;
    if (this.skipsWork(report)) this.apply({ ...report, state: 'working', kind: null, text: null });
    this.apply(report);
  }

  /** A CLI reports once for each frame, so a quick turn may be first heard of when it asks or is over. */
  private skipsWork({ state, id, kind }: Report): boolean {
    const { port, board, receipts, notices } = this.core;
    if (id !== '' || notices.hooksHeard || !receipts.awaitsPrompt || port.summary().turnRunning) return false;
    return (
      state !== board.ownState && (state === 'done' || state === 'error' || (state === 'blocked' && kind !== 'auth'))
    );
  }

  private apply(report: Report): void {
    const { core, habits } = this;
    const { port, board, box } = core;
    const wasBlocked = board.blocked !== undefined;
    board.apply(report);
    if (wasBlocked) core.turns.allowInterrupt();
    core.hasReports = true;
    core.silentStart.end();
    if (!port.summary().heard) emit(port, { type: 'heard' });
    if (report.id === '') {
      this.noticeWork(report);
      if (habits.own) habits.own(report);
      else this.moveTurn(report);
    }
    if (board.blocked) {
      if (!wasBlocked) box.showCover();
      return this.showDialog();
    }
    this.reportedDialog.cancel();
    core.requests.showReported(undefined);
    if (!wasBlocked) return;
    habits.unblocked?.(report);
    box.showCover();
  }

  /** Takes a report of the program's own record at its word. */
  moveTurn({ state, text }: Report): void {
    if (state === 'blocked' || state === 'clear') return;
    const { turns, notices } = this.core;
    turns.reported(state, text);
    turns.ready();
    if (state !== 'idle') notices.hooksDue();
  }

  private showDialog(): void {
    const { requests, board, notices } = this.core;
    this.habits.blocked?.();
    const show = (): void => requests.showReported(board.blocked);
    if (notices.hooksHeard) this.reportedDialog.set(REPORTED_DIALOG_HOLD_MS, show);
    else show();
  }

  /** A report of work is the first sign that a prompt was taken, and the only one where hooks are off. */
  private noticeWork({ state }: Report): void {
    const { port, receipts, hasNoHooks } = this.core;
    if (state === 'working' && !port.summary().turnRunning) receipts.notice(hasNoHooks ? 0 : HOOK_FOLLOWS_WITHIN_MS);
  }
}
