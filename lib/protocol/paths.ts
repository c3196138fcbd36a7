import { join, resolve } from 'node:path';
import { wrongUsage } from '../errors/refusal';
import { sha256 } from '../system/crypto';
import { plainLine } from '../text/plain';

// sun_path holds 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH_BYTES = 100;
const SESSION_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u;

export interface SessionPaths {
  name: string;
  home: string;
  folder: string;
  /** Holds the sockets: the session's folder, unless that path is too long for one. */
  socketFolder: string;
  socket: string;
  sshAgent: string;
  state: string;
  previousState: string;
  /** The long texts that the state refers to. */
  texts: string;
  /** What has happened in the session, and when the user last looked. */
  timeline: string;
  presence: string;
  /** The drafts and the history of the prompt editor. */
  prompts: string;
  lock: string;
  log: string;
  /** What is kept of each agent beside the state: its screen and its requests. */
  agents: string;
  /** Temporary files. Not TMPDIR, which can be gone by the time that a host needs it. */
  scratch: string;
  /** The files of each turn, before and after. */
  checkpoints: string;
  /** What each agent has spent, those that were removed included. */
  usage: string;
  layers: string;
  worktrees: string;
}

export function nsqHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.NSQ_HOME || join(process.getBuiltinModule('node:os').homedir(), '.neurosquad-cli'));
}

export const configFile = (home: string): string => join(home, 'config.toml');
export const sessionsFolder = (home: string): string => join(home, 'sessions');
export const isSessionName = (name: string): boolean => SESSION_NAME.test(name);

function shortFolder(folder: string): string {
  const hash = sha256(folder);
  // Not TMPDIR: every shell of this user must come to the same place.
  return `/tmp/nsq-${process.getuid?.()}-${hash.slice(0, 24)}`;
}

export function sessionPaths(home: string, name: string): SessionPaths {
  if (!isSessionName(name)) {
    throw wrongUsage(
      `"${plainLine(name, 80)}" is not a session name. Use up to 64 letters, digits, "_", "." and "-", starting with a letter or a digit.`,
    );
  }
  const folder = join(sessionsFolder(home), name);
  const fits = Buffer.byteLength(join(folder, 'host.sock')) <= MAX_SOCKET_PATH_BYTES;
  const socketFolder = fits ? folder : shortFolder(folder);
  return {
    name,
    home,
    folder,
    socketFolder,
    socket: join(socketFolder, 'host.sock'),
    sshAgent: join(socketFolder, 'ssh.sock'),
    state: join(folder, 'state.json'),
    previousState: join(folder, 'state.previous.json'),
    texts: join(folder, 'texts'),
    timeline: join(folder, 'timeline.jsonl'),
    presence: join(folder, 'presence.json'),
    prompts: join(folder, 'prompts.json'),
    lock: join(folder, 'lock'),
    log: join(folder, 'host.log'),
    agents: join(folder, 'agents'),
    scratch: join(folder, 'scratch'),
    checkpoints: join(folder, 'checkpoints'),
    usage: join(folder, 'usage'),
    layers: join(home, 'layers'),
    worktrees: join(home, 'worktrees'),
  };
}
