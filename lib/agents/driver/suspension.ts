import { processes } from '../../system/process-table';
import type { DriverPort } from '../adapter';
import type { InputBox } from './input-box';

// A signal that comes before the CLI has suspended itself does nothing, so a busy one gets another.
const WAKE_AFTER_MS = [300, 700, 1500];

async function wake(pid: number | null): Promise<void> {
  // One that a shell has started is that shell's to bring back.
  if (pid !== null && (await processes.foregroundOf(pid)) === pid) process.kill(-pid, 'SIGCONT');
}

/** After Ctrl+Z a CLI waits for `fg`, and its pane has no shell to type that in. */
export function carryOnAfterSuspend(port: DriverPort, box: InputBox, waitsMs = WAKE_AFTER_MS): void {
  const [waitMs, ...laterMs] = waitsMs;
  if (waitMs === undefined) return;
  box.pause(waitMs, () => {
    // It may have ended meanwhile.
    wake(port.pid()).catch(() => undefined);
    carryOnAfterSuspend(port, box, laterMs);
  });
}
