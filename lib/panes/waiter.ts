// Only a process's parent learns its exit code, and a host that has taken over is the parent of none. So the parent
// of a pane's program is a waiter: a shell outside the pane, which tells whichever host holds its output.
//
//   host -> waiter -> setsid -> bash -> env -> program
//
// All after the waiter are one process, so the program leads its own session and process group, and has the terminal.
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { Program } from '../protocol/program';
import { childDescriptors, startDaemon } from '../system/jobs';
import { shellWord } from '../text/shell';

// A shutdown of the system signals the waiter too, and it stays to tell how the program took that.
const WAIT = 'trap : HUP INT TERM; "$@"; echo "exit $?"';
// The script comes as input, since any user can read a process's arguments and the environment holds keys.
const RUN_INPUT = ['--norc', '--noprofile', '-c', 'eval "$(command -p cat)"'];
const SYSTEM_FOLDERS = ['/usr/bin', '/bin', '/run/current-system/sw/bin'];
// bash cannot export these names, or would not leave them as they are.
const SHELL_OWN = /^(BASH\w*|SHELLOPTS|SHLVL|_|OLDPWD|IFS|OPTIND|PS[0-4]|E?UID|PPID|GROUPS|S?RANDOM|SECONDS|LINENO)$/;
const PLAIN_NAME = /^[A-Za-z_]\w*$/;

const systemProgram = (name: string): string | undefined =>
  SYSTEM_FOLDERS.map((folder) => `${folder}/${name}`).find((path) => existsSync(path));

/** macOS has no setsid, and has Perl. */
function findSessionStarter(): string[] | null {
  const [bash, setsid, perl] = ['bash', 'setsid', 'perl'].map(systemProgram);
  if (bash && setsid) return [setsid, bash, ...RUN_INPUT];
  return bash && perl ? [perl, '-MPOSIX=setsid', '-e', 'setsid; exec @ARGV', bash, ...RUN_INPUT] : null;
}

let sessionStarter: string[] | null | undefined;

export function canStartWaiter(): boolean {
  return (sessionStarter ??= findSessionStarter()) !== null;
}

/** Every word of the program's is quoted whole. */
function startScript({ file, args, cwd, env }: Program, terminal: string): string {
  const isExported = ([name]: [string, string]): boolean => PLAIN_NAME.test(name) && !SHELL_OWN.test(name);
  const assignments = (variables: [string, string][]): string[] =>
    variables.map(([name, value]) => shellWord(`${name}=${value}`));
  const exported = assignments(Object.entries(env).filter(isExported));
  const others = assignments(Object.entries(env).filter((variable) => !isExported(variable)));
  // env would take such a path for a variable.
  const words = [...(file.includes('=') ? [systemProgram('nice') ?? 'nice', '-n', '0'] : []), file, ...args];
  return [
    // The program gets no descriptor but its terminal.
    'for fd in /dev/fd/*; do ((${fd##*/} > 2)) && eval "exec ${fd##*/}>&-"; done; unset fd',
    // The first terminal that a session's leader opens becomes its own.
    `exec 3>&1 <>${shellWord(terminal)} >&0 2>&0 || exit 1`,
    'command -p stty iutf8 ixany imaxbel brkint 2>/dev/null',
    'echo "pid $$" >&3',
    'exec 3>&-',
    `cd -- ${shellWord(cwd)} || exit 1`,
    `export ${exported.join(' ')} >/dev/null 2>&1`,
    `exec /usr/bin/env -u SHLVL -u _ -u OLDPWD -- ${[...others, ...words.map(shellWord)].join(' ')}`,
  ].join('\n');
}

/** Starts the program on that terminal. Returns the waiter's output. */
export function startWaiter(program: Program, terminal: string): Socket {
  const waiter = startDaemon(
    { file: '/bin/sh', args: ['-c', WAIT, 'nsq-waiter', ...(sessionStarter ?? [])], cwd: '/', env: {} },
    childDescriptors().with(2, 'ignore'),
  );
  waiter.on('error', () => undefined);
  if (waiter.pid === undefined) throw new Error('The system has no room for another process.');
  waiter.stdin?.on('error', () => undefined).end(startScript(program, terminal));
  return waiter.stdout as Socket;
}

interface WaiterListener {
  pid(pid: number): void;
  exit(code: number): void;
  /** The waiter has gone, whether or not it has told of an exit. */
  closed(): void;
}

export function listenToWaiter(output: Socket, listener: WaiterListener): void {
  output.on('error', () => undefined).on('close', () => listener.closed());
  // Each line is one short write, which arrives whole.
  output.on('data', (bytes) => {
    for (const [, word, number] of bytes.toString().matchAll(/^(pid|exit) (\d+)$/gm)) {
      listener[word as 'pid' | 'exit'](Number(number));
    }
  });
}
