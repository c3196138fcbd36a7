import type { Installation } from './adapter';

const TIMEOUT_MS = 30_000;

/** Runs a CLI outside any pane. Rejects if it fails. */
export function outputOf({ command: [file, ...words], cwd, env }: Installation, args: string[]): Promise<string> {
  const { execFile } = process.getBuiltinModule('node:child_process');
  const options = { cwd, env, timeout: TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: Infinity } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(file, [...words, ...args], options, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.trim() || error.message));
      else resolve(stdout);
    });
    child.stdin?.end();
  });
}
