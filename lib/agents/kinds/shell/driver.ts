import { Timer } from '../../../lifetime/timer';
import { processes } from '../../../system/process-table';
import type { Driver, DriverPort } from '../../adapter';
import { emit } from '../../driver/emit';
import { parseReport, ReportBoard } from '../../driver/reports';
import { Requests } from '../../driver/requests';
import { plainKeys } from '../plain/command';

// The shell prints its prompt when a program has died, so output is the time to look.
const LOOK_AFTER_OUTPUT_MS = 500;

/** Idle, except while a program in it sends reports. */
export function driveShell(port: DriverPort): Driver {
  const requests = new Requests<never>(port);
  const look = new Timer(port.scope);
  const board = new ReportBoard(port);
  /** The guest has been seen to hold the terminal, so it is gone when the shell has that back. */
  let guestHadTerminal: boolean = port.keep('shell', (): boolean => guestHadTerminal) ?? false;

  function guestLeft(): void {
    board.clear();
    guestHadTerminal = false;
    emit(port, { type: 'guest-changed', guest: null });
    requests.showReported(undefined);
  }

  /** A program that is killed sends no last report. */
  async function checkGuest(): Promise<void> {
    const pid = port.pid();
    const foreground = pid === null ? null : await processes.foregroundOf(pid);
    if (foreground === null || port.summary().guest === null) return;
    if (foreground !== pid) guestHadTerminal = true;
    else if (guestHadTerminal) guestLeft();
  }

  emit(port, { type: 'ready' });
  return {
    ...plainKeys(port),
    output() {
      if (port.summary().guest !== null) look.setIfIdle(LOOK_AFTER_OUTPUT_MS, () => void checkGuest());
    },
    report(source) {
      const report = parseReport(source);
      if (!report) return;
      const { id, state, text, app } = report;
      if (state === 'clear' && id === '') return guestLeft();
      if (state !== 'clear' && port.summary().guest === null) {
        emit(port, { type: 'guest-changed', guest: app ?? 'program' });
        void checkGuest();
      }
      board.apply(report);
      if (id === '' && state !== 'blocked' && state !== 'clear') emit(port, { type: 'reported', state, text });
      requests.showReported(board.blocked);
    },
  };
}
