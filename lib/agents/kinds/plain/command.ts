import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import type { Adapter, Driver, DriverPort, Launch, LaunchSpec } from '../../adapter';
import { emit } from '../../driver/emit';

// Without the line's end.
const MAX_LINE_BYTES = process.platform === 'linux' ? 4095 : 1023;
// Longer than a program takes to draw itself at a new size.
const REDRAW_MS = 300;

/** Runs the command as it was given. */
export function plainLaunch({ command: [file, ...args], cwd, env }: LaunchSpec, drive: Launch['drive']): Launch {
  return { program: { file, args, cwd, env }, bypassesPermissions: false, drive };
}

/** Types into a program that nsq knows nothing about. */
export function plainKeys(port: DriverPort): Pick<Driver, 'submit' | 'interrupt'> {
  return {
    async submit(text) {
      const isLong = text.split('\n').some((line) => Buffer.byteLength(line) > MAX_LINE_BYTES);
      if (isLong && (await port.isInLineMode())) {
        const cause = `Its program reads whole lines, which the system cuts off at ${MAX_LINE_BYTES} bytes`;
        throw new Refusal('line-too-long', `${cause}, so nothing was sent. Send shorter lines, or use a file.`);
      }
      port.write(`${text}\r`);
    },
    interrupt() {
      port.press('C-c');
      return true;
    },
  };
}

function drive(port: DriverPort, silenceMs: number): Driver {
  const silence = new Timer(port.scope);
  const keys = plainKeys(port);
  let lastOutputMs = -Infinity;
  let resizedMs = -Infinity;
  /** It has been started or given input, and has not finished since. */
  let isOutputDue = port.summary().status !== 'finished';

  // The timer is not moved for each piece of output: it looks back when it fires.
  function checkSilence(): void {
    const remainingMs = lastOutputMs + silenceMs - performance.now();
    if (remainingMs > 0) silence.set(remainingMs, checkSilence);
    else finish();
  }

  function finish(): void {
    isOutputDue = false;
    // One that has never printed has no turn to end.
    emit(port, { type: 'turn-started' });
    emit(port, { type: 'turn-ended' });
  }

  emit(port, { type: 'ready' });
  const { status } = port.summary();
  // One that has been taken over is working or finished already.
  if (status === 'working') silence.set(silenceMs, checkSilence);
  if (status === 'idle') new Timer(port.scope).set(silenceMs, () => lastOutputMs === -Infinity && finish());
  return {
    submit(...args) {
      isOutputDue = true;
      return keys.submit(...args);
    },
    interrupt: keys.interrupt,
    input: () => (isOutputDue = true),
    resized: () => (resizedMs = performance.now()),
    output() {
      const isRedraw = !silence.pending && !isOutputDue && performance.now() - resizedMs < REDRAW_MS;
      if (isRedraw) return;
      lastOutputMs = performance.now();
      if (silence.pending) return;
      silence.set(silenceMs, checkSilence);
      emit(port, { type: 'turn-started' });
    },
  };
}

/** Output is work, and silence is the end of it. */
export const command: Adapter = {
  title: 'Command',
  cli: null,
  restartsOnUp: false,
  closesOnExit: false,
  endsByExit: true,
  prepare: (spec) => plainLaunch(spec, (port) => drive(port, spec.silenceMs)),
  takeOver: (port, spec) => drive(port, spec.silenceMs),
};
