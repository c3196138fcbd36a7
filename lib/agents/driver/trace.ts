import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Adapter, Driver, DriverPort } from '../adapter';
import { JsonTail } from '../transcript/json-lines';

// Output comes too often to note each piece.
const OUTPUT_NOTED_EVERY_MS = 200;

function traceDriver(drive: (port: DriverPort) => Driver, port: DriverPort, file: string): Driver {
  const note = (type: string, ...args: unknown[]): void => {
    appendFileSync(file, `${JSON.stringify({ at: Date.now(), type, args })}\n`, { mode: 0o600 });
  };
  const transcript = new JsonTail(port.scope, (line) => note('transcript', line));
  let hooks = 0;
  let lastOutput = 0;

  note('launch');
  const driver = drive(port);
  const noted =
    <Args extends unknown[], Result>(type: string, method: (...args: Args) => Result) =>
    (...args: Args): Result => {
      note(type, ...args);
      return method(...args);
    };
  const methods = (['report', 'title', 'input', 'exit', 'submit', 'answer', 'grantOpen', 'interrupt'] as const).flatMap(
    (name) => (driver[name] ? [[name, noted(name, driver[name].bind(driver) as () => unknown)] as const] : []),
  );
  return {
    ...(Object.fromEntries(methods) as unknown as Driver),
    hook(payload, gone) {
      const serial = ++hooks;
      transcript.read();
      note('hook', payload, serial, port.grantsPermissions());
      gone.addEventListener('abort', () => note('gone', serial));
      const reply = driver.hook?.(payload, gone) ?? {};
      const path = port.summary().transcript;
      if (path) transcript.follow(path);
      return reply;
    },
    output() {
      if (Date.now() - lastOutput > OUTPUT_NOTED_EVERY_MS) {
        lastOutput = Date.now();
        note('output');
      }
      driver.output?.();
    },
  };
}

/** With `--env NSQ_TRACE=FILE`, all that an agent's driver is told is added to that file, for replay. */
export function traceable(adapter: Adapter): Adapter {
  return {
    ...adapter,
    async prepare(spec) {
      const launch = await adapter.prepare(spec);
      const file = spec.env.NSQ_TRACE;
      if (!file) return launch;
      return { ...launch, drive: (port) => traceDriver((inner) => launch.drive(inner), port, resolve(spec.cwd, file)) };
    },
  };
}
