import type { Adapter, Driver, DriverPort } from '../adapter';
import { emit } from '../emit';
import { parseReport, ReportBoard } from '../reports';
import { Requests } from '../requests';
import { plainKeys, plainLaunch } from './command';

function drive(port: DriverPort): Driver {
  const board = new ReportBoard();
  const requests = new Requests<never>(port);

  emit(port, { type: 'ready' });
  return {
    ...plainKeys(port),
    report(source) {
      const report = parseReport(source);
      if (!report) return;
      const { id, state, text, app } = report;
      board.apply(report);
      if (state === 'clear') {
        if (id === '') emit(port, { type: 'guest-changed', guest: null });
      } else {
        if (port.summary().guest === null) emit(port, { type: 'guest-changed', guest: app ?? 'program' });
        if (id === '' && state !== 'blocked') emit(port, { type: 'reported', state, text });
      }
      requests.showReported(board.blocked);
    },
  };
}

/** Idle, except while a program in it sends reports. */
export const shell: Adapter = {
  title: 'Shell',
  cli: null,
  restartsOnUp: true,
  closesOnExit: true,
  endsByExit: false,
  prepare: (spec) => plainLaunch(spec, drive),
};
