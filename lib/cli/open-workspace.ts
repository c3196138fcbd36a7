import { existsSync } from 'node:fs';
import { Refusal, wrongUsage } from '../errors/refusal';
import type { Attachment } from '../protocol/launcher';
import type { Focused, Released } from '../protocol/messages';
import { nsqHome, type SessionPaths } from '../protocol/paths';
import { REPEATED_RESET, TERMINAL_RESET } from '../protocol/terminal-reset';
import { refuseMusl } from '../system/c-library';
import { windowSize } from '../system/window-size';
import { currentCaller } from './caller';
import { call, hostWasLost } from './client';
import { refusalFrom } from './connection';
import { isTerminal, print, write } from './output';
import { relay } from './relay';
import { adviceFor } from './session-flag';

const SIGNAL_EXITS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

function isOwnPane(paths: SessionPaths): boolean {
  const { NSQ_AGENT, NSQ_SESSION } = process.env;
  return Boolean(NSQ_AGENT) && NSQ_SESSION === paths.name && nsqHome() === paths.home;
}

/** Refuses where a workspace cannot be shown. */
function checkCanOpen(paths: SessionPaths): void {
  if (!isTerminal(0) || !isTerminal(1)) {
    throw wrongUsage(
      'The workspace needs a terminal, and this is none. These work without one: nsq up, run, ls, send, wait, answer, peek, events and down. `nsq --help` lists them all.',
    );
  }
  if (isOwnPane(paths)) {
    throw new Refusal(
      'nested',
      `You are already inside nsq, in a pane of session ${paths.name}, and it does not nest. ` +
        'Press the leader (Ctrl+] unless you changed it) and then ? for the keys. `nsq ls` and `nsq run` work from here.',
    );
  }
}

async function showWorkspace(
  paths: SessionPaths,
  attach: Omit<Attachment, 'size'>,
  takeTerminal: () => void,
): Promise<Released> {
  let place: Pick<Attachment, 'lastFocus' | 'wasCovered'> = { lastFocus: null };
  const focused = ({ agent, isCovered }: Focused): void => void (place = { lastFocus: agent, wasCovered: isCovered });
  const party = { beforeDrawing: takeTerminal, focused };
  // With no socket there is most likely no host, and starting one is the quickest way to be sure.
  for (let mayBeUp = existsSync(paths.socket); ; mayBeUp = true) {
    const attachment = { ...attach, ...place, size: windowSize() };
    let ending: { type: string } | null = mayBeUp ? await relay(paths, attachment, party) : null;
    if (!ending) {
      const launched = (await import('./launcher')).launchHost(paths, attachment, party.focused);
      takeTerminal();
      ending = await launched;
    }
    while (ending.type === 'lost' || ending.type === 'reloaded') {
      write(TERMINAL_RESET);
      const again = { ...attach, focus: null, ...place, size: windowSize() };
      ending = (await relay(paths, again, { ...party, continues: true })) ?? { type: 'restarted' };
    }
    if (ending.type === 'released') return ending as Released;
    // `taken` is another nsq that got there first: its host will do.
    if (ending.type !== 'taken') throw hostWasLost(paths);
  }
}

/** Opens the workspace on this terminal, and leaves that terminal sane however it ends. */
export async function openWorkspace(
  paths: SessionPaths,
  { focus = null, readOnly = false }: Partial<Attachment> = {},
): Promise<void> {
  checkCanOpen(paths);
  let taken = false;
  const takeTerminal = (): void => {
    process.stdin.setRawMode(true);
    taken = true;
  };
  for (const [signal, exitCode] of Object.entries(SIGNAL_EXITS)) {
    process.once(signal, () => {
      if (taken) write(TERMINAL_RESET);
      process.exit(exitCode);
    });
  }
  let message: string;
  try {
    ({ message } = await showWorkspace(paths, { focus, readOnly }, takeTerminal));
    write(REPEATED_RESET);
  } catch (error) {
    if (taken) write(TERMINAL_RESET);
    throw error;
  } finally {
    if (taken) process.stdin.on('error', () => undefined).setRawMode(false);
  }
  print(adviceFor(paths, message));
}

export function checkCanGoToAgent(paths: SessionPaths): void {
  if (!isOwnPane(paths)) checkCanOpen(paths);
}

/** Opens the workspace on that agent or, from inside the workspace, moves the focus there. */
export async function goToAgent(paths: SessionPaths, id: string, readOnly = false): Promise<void> {
  if (isOwnPane(paths) && !readOnly) await call(paths, 'focus', { agent: id });
  else await openWorkspace(paths, { focus: id, readOnly });
}

export async function openInForeground(paths: SessionPaths): Promise<void> {
  checkCanOpen(paths);
  refuseMusl();
  const caller = currentCaller();
  const { serveInForeground } = await import('../host/main');
  process.stdin.on('error', () => undefined).setRawMode(true);
  const ending = await serveInForeground(
    { home: paths.home, session: paths.name, cwd: caller.cwd, attachment: null },
    caller,
  );
  if (ending.type === 'released') write(REPEATED_RESET);
  process.stdin.setRawMode(false);
  if (ending.type === 'refused') throw refusalFrom(ending);
  print(adviceFor(paths, ending.message));
}
