import { resolve } from 'node:path';
import { messageOf, Refusal } from '../../errors/refusal';
import { unlessStalled } from '../../system/stalling-paths';
import type { Adapter, Driver, DriverPort } from '../adapter';
import { FileLane } from '../files/file-lane';
import { appendText } from '../files/regular-files';
import { JsonTail } from '../transcript/json-tail';
import { StepQueue } from '../../lifetime/step-queue';

// Output comes too often to note each piece.
const OUTPUT_NOTED_EVERY_MS = 200;

/** A replay takes its waits from `at`, so that never steps with the system's clock. */
function traceLine(type: string, ...args: unknown[]): string {
  return `${JSON.stringify({ at: Math.round(performance.timeOrigin + performance.now()), type, args })}\n`;
}

/** Lines that cannot be written are lost, and the agent goes on. */
class TraceFile {
  private readonly files = new FileLane();
  private readonly writes = new StepQueue();
  private unwritten = '';

  constructor(private readonly path: string) {}

  add(type: string, ...args: unknown[]): void {
    const writeIsDue = this.unwritten !== '';
    this.unwritten += traceLine(type, ...args);
    if (!writeIsDue) void this.writes.run(() => this.write());
  }

  private async write(): Promise<void> {
    const text = this.unwritten;
    this.unwritten = '';
    await this.files.run(this.path, () => appendText(this.path, text));
  }
}

function traceDriver(driver: Driver, port: DriverPort, file: TraceFile): Driver {
  const transcript = new JsonTail({
    scope: port.scope,
    files: new FileLane(),
    isBusy: () => port.summary().turnRunning,
    onLine: (line) => file.add('transcript', line),
  });
  // A hook is noted after the lines that were written before it. Only the notes wait for that, never the driver.
  const notes = new StepQueue();
  const note = async (type: string, ...args: unknown[]): Promise<void> => {
    transcript.expectLines();
    await notes.run(() => file.add(type, ...args));
  };
  let hooks = 0;
  let lastOutputMs = -Infinity;

  const noted =
    <Args extends unknown[], Result>(type: string, method: (...args: Args) => Result) =>
    (...args: Args): Result => {
      void note(type, ...args);
      return method(...args);
    };
  const methods = (['report', 'title', 'input', 'exit', 'submit', 'answer', 'grantOpen', 'interrupt'] as const).flatMap(
    (name) => (driver[name] ? [[name, noted(name, driver[name].bind(driver) as () => unknown)] as const] : []),
  );
  const traced: Partial<Driver> = {
    ...Object.fromEntries(methods),
    async hook(payload, gone, isRepeated) {
      const serial = ++hooks;
      void notes.run(() => transcript.read());
      const hookNoted = note('hook', payload, serial, port.grantsPermissions());
      gone.addEventListener('abort', () => void note('gone', serial));
      const reply = (await driver.hook?.(payload, gone, isRepeated)) ?? {};
      await hookNoted;
      const path = port.summary().transcript;
      if (path) await transcript.follow(path);
      return reply;
    },
    output() {
      if (performance.now() - lastOutputMs > OUTPUT_NOTED_EVERY_MS) {
        lastOutputMs = performance.now();
        void note('output');
      }
      driver.output?.();
    },
  };
  // All that is not traced is the driver's own.
  return new Proxy(driver, {
    get(_driver, name: keyof Driver): unknown {
      const member: unknown = Reflect.get(traced, name) ?? Reflect.get(driver, name);
      return typeof member === 'function' ? member.bind(driver) : member;
    },
  });
}

/** With `--env NSQ_TRACE=FILE`, all that an agent's driver is told is added to that file, for replay. */
export function traceable(adapter: Adapter): Adapter {
  return {
    ...adapter,
    async prepare(spec) {
      const launch = await adapter.prepare(spec);
      if (!spec.env.NSQ_TRACE) return launch;
      const path = resolve(spec.cwd, spec.env.NSQ_TRACE);
      await unlessStalled(path, () => appendText(path, traceLine('launch'))).catch((error: unknown) => {
        throw new Refusal('bad-trace-file', `NSQ_TRACE names a file that cannot be written: ${messageOf(error)}`);
      });
      const file = new TraceFile(path);
      const trace = (type: string, value: unknown): void => file.add(type, value);
      return { ...launch, drive: (port) => traceDriver(launch.drive({ ...port, trace }), port, file) };
    },
  };
}
