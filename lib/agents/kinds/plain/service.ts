import type { Adapter, Driver, DriverPort } from '../../adapter';
import { emit } from '../../driver/emit';
import { command, plainKeys, plainLaunch } from './command';

function drive(port: DriverPort): Driver {
  emit(port, { type: 'ready' });
  return plainKeys(port);
}

/** A plain command that is meant to keep running. It has no turns, so only its end is news. */
export const service: Adapter = {
  ...command,
  title: 'Service',
  restartsOnUp: true,
  prepare: (spec) => plainLaunch(spec, drive),
  takeOver: drive,
};
