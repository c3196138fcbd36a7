import { unlessStalled } from '../../system/stalling-paths';

// Well inside the time that a hook is given, and far longer than a disk that works takes.
const PATIENCE_MS = 1000;

/** Runs the file calls of one launch in turn. However many stalled paths its hooks name, they hold one thread. */
export class FileLane {
  private last: Promise<unknown> = Promise.resolve();
  /** Still true after its caller has given up on it. */
  private callUnderWay = false;

  /** Null if the work fails or stalls, and at once while earlier work is still stalled. */
  run<T>(path: string, work: () => Promise<T>): Promise<T | null> {
    const tracked = (): Promise<T> => {
      this.callUnderWay = true;
      return work().finally(() => (this.callUnderWay = false));
    };
    const result = this.last
      .then(() => (this.callUnderWay ? null : unlessStalled(path, tracked, PATIENCE_MS)))
      .catch(() => null);
    this.last = result;
    return result;
  }
}
