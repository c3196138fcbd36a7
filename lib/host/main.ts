import { EXIT, Refusal } from '../errors/refusal';
import { causeOf } from '../errors/system-errors';
import {
  type Attachment,
  type FromLauncher,
  type HostOptions,
  TERMINAL_FD,
  type ToLauncher,
} from '../protocol/launcher';
import { type Refused, refusedMessage, type Released } from '../protocol/messages';
import { sessionPaths } from '../protocol/paths';
import type { Caller, Environment } from '../protocol/program';
import { startFileThreads } from '../system/file-threads';
import { hasStalledCalls } from '../system/stalling-paths';
import { windowSize } from '../system/window-size';
import type { Host } from './host';
import { Keeper } from './keeper';
import { errorLog, startHost } from './start';
import { takeOver } from './take-over';
import { TtyTerminal } from './tty-terminal';

const FIRST_FRAME_MS = 100;

function refused(error: unknown): Refused {
  return refusedMessage(error instanceof Refusal ? error : new Refusal('host-failed', causeOf(error)));
}

/** Node's exit waits for every file call, and one on a mount that has stalled may never return. */
function exit(): void {
  if (hasStalledCalls()) process.kill(process.pid, 'SIGKILL');
  process.exit();
}

function tell(message: ToLauncher): Promise<unknown> {
  return new Promise((resolve) =>
    process.connected ? process.send?.(message, undefined, {}, resolve) : resolve(null),
  );
}

async function drawForLauncher(
  host: Host,
  attachment: Attachment,
  caller: Caller,
  onReleased: (message: string) => void,
): Promise<void> {
  const terminal = new TtyTerminal(TERMINAL_FD, attachment.size, onReleased);
  process.on('message', (message: FromLauncher) =>
    message.type === 'resize' ? terminal.resize(message.size) : void tell({ type: 'pong' }),
  );
  process.on('disconnect', () => terminal.release(''));
  if (!process.connected) return terminal.release('');
  try {
    await host.attach(terminal, attachment, caller, (message) => void tell(message));
  } catch (error) {
    await tell(refused(error));
    terminal.release('');
  }
}

function startAfresh(options: HostOptions, starter: Caller, onEnded: () => void): Promise<Host | null> {
  const paths = sessionPaths(options.home, options.session);
  const keeper = new Keeper(options, [], paths, errorLog(paths));
  // With a terminal, the first frame comes first.
  const onBuilt = (): void =>
    void setTimeout(() => keeper.isRunning || keeper.renew(), options.attachment ? FIRST_FRAME_MS : 0);
  return startHost({ paths, starter, keeper, onBuilt, onEnded });
}

/** The host as a process of its own, started by a launcher, a keeper or the host before it. */
export async function serve(options: HostOptions): Promise<void> {
  const { cwd, attachment, handoverFd } = options;
  startFileThreads();
  const caller = { env: { ...process.env } as Environment, cwd };
  let released: Promise<unknown> = Promise.resolve();
  const onEnded = (): void => void released.then(exit);
  let host: Host | null;
  try {
    host = await (handoverFd === undefined
      ? startAfresh(options, caller, onEnded)
      : takeOver(options, handoverFd, caller, onEnded));
  } catch (error) {
    await tell(refused(error));
    process.exit(EXIT.failed);
  }
  await tell({ type: host ? 'listening' : 'taken' });
  if (!host) process.exit();
  host.succession?.finished.listen(exit);
  if (attachment) {
    let done: (told: unknown) => void;
    released = new Promise((resolve) => (done = resolve));
    await drawForLauncher(host, attachment, caller, (message) => done(tell({ type: 'released', message })));
  }
  await host.resume();
}

/** The host in the caller's own process. Resolves when it has shut down. */
export async function serveInForeground({ home, session }: HostOptions, caller: Caller): Promise<Released | Refused> {
  startFileThreads();
  let farewell = '';
  let ended: () => void;
  const end = new Promise<void>((resolve) => (ended = resolve));
  try {
    const host = await startHost({
      paths: sessionPaths(home, session),
      starter: caller,
      keeper: null,
      onEnded: () => ended(),
    });
    if (!host)
      throw new Refusal(
        'host-up',
        `Session ${session} is up already. Open it with \`nsq\`, or run \`nsq down\` first.`,
      );
    const terminal = new TtyTerminal(0, windowSize(), (message) => (farewell = message));
    process.stdout.on('resize', () => terminal.resize(windowSize()));
    terminal.closed.listen(() => void host.shutDown({ bySignal: true }));
    process.on('SIGHUP', () => terminal.release(''));
    await host.attach(terminal, { readOnly: false, focus: null }, caller, null);
    await host.resume();
    await end;
    return { type: 'released', message: farewell };
  } catch (error) {
    return refused(error);
  }
}
