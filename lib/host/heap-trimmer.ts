// After a flood, V8 keeps tens of megabytes of garbage for as long as the host is quiet. Its own remedy, the memory
// reducer, also runs when there is little to free, and that costs more CPU than idling.
import type { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';

// A collection holds the thread for some tens of milliseconds, so it waits for a pause. Screens are saved by then.
const QUIET_MS = 4000;
const WORTH_FREEING_BYTES = 24 << 20;

function heldBytes(): number {
  const { heapTotal, external } = process.memoryUsage();
  return heapTotal + external;
}

/** Gives memory back to the system once the panes have been quiet for a while. */
export class HeapTrimmer {
  private readonly timer: Timer;
  private wasBusy = false;
  private keptBytes = heldBytes();

  constructor(scope: Scope) {
    this.timer = new Timer(scope);
  }

  readonly noteOutput = (): void => {
    this.wasBusy = this.timer.pending;
    this.timer.setIfIdle(QUIET_MS, this.look);
  };

  private readonly look = (): void => {
    if (this.wasBusy) this.timer.set(QUIET_MS, this.look);
    else if (heldBytes() - this.keptBytes > WORTH_FREEING_BYTES) this.collect();
    this.wasBusy = false;
  };

  /** Only this way into V8 also compacts the heap and shrinks it. It opens no port. */
  private collect(): void {
    const session = new (process.getBuiltinModule('node:inspector').Session)();
    session.connect();
    session.post('HeapProfiler.collectGarbage', () => {
      this.keptBytes = heldBytes();
      setImmediate(() => session.disconnect());
    });
  }
}
