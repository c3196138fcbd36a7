import type { Occurrence } from '../../status/facts';
import type { DriverPort } from '../adapter';

/** Emits what has just occurred. */
export function emit(port: DriverPort, occurrence: Occurrence): void {
  port.emit({ ...occurrence, at: Date.now() });
}
