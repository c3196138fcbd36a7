import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { endAllJobs, JobTimeout, NOT_FOUND, runJob } from '../../lib/system/jobs';
import { scratchFolder } from '../support/scratch';
import { isRunning } from '../support/stand-in';

const env = { PATH: '/usr/bin:/bin' };
const sh = (script: string, more = {}) =>
  runJob({ file: 'sh', args: ['-c', script], cwd: '/', env, timeoutMs: 60_000, ...more });

/** A script that starts a child which ignores polite signals, and a way to learn that child's pid. */
function stubbornChild() {
  const file = join(scratchFolder(), 'pid');
  const pid = async () => {
    await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toMatch(/\n$/);
    return Number(readFileSync(file, 'utf8'));
  };
  return { script: `trap '' TERM HUP; sleep 600 & echo $! > ${file}`, pid };
}

describe('a job', () => {
  it('takes and gives bytes, in its folder, with its arguments as whole words', async () => {
    const cwd = scratchFolder();
    const input = Buffer.from([0xe9, 0, 0xff]);
    const args = ['-c', 'cat; printf "%s|%s" "$PWD" "$0" >&2; exit 3', '$(x) "y"'];
    expect(await sh('', { args, cwd, input })).toEqual({
      code: 3,
      stdout: input,
      stderr: Buffer.from(`${cwd}|$(x) "y"`),
    });
  });

  it('tells a missing program and a signal by its code', async () => {
    expect((await sh('', { file: 'no-such-program' })).code).toBe(NOT_FOUND);
    expect((await sh('kill -9 $$')).code).toBe(137);
  });

  it('ends with its whole group when it is cancelled', async () => {
    const { script, pid } = stubbornChild();
    const cancel = new AbortController();
    const outcome = sh(`${script}; wait`, { signal: cancel.signal }).catch((error) => error);
    const child = await pid();
    cancel.abort('cancelled');
    expect([await outcome, isRunning(child)]).toEqual(['cancelled', false]);
  });

  it('does not start once it is cancelled', async () => {
    const file = join(scratchFolder(), 'ran');
    await expect(sh(`touch ${file}`, { signal: AbortSignal.abort('cancelled') })).rejects.toBe('cancelled');
    expect(existsSync(file)).toBe(false);
  });

  it('ends at its time limit', async () => {
    await expect(sh('sleep 600', { timeoutMs: 50 })).rejects.toBeInstanceOf(JobTimeout);
  });

  it('is over when it exits, though a child holds its output, and that child does not outlive the host', async () => {
    const { script, pid } = stubbornChild();
    expect(String((await sh(`${script}; echo done`)).stdout)).toBe('done\n');
    const child = await pid();
    expect(isRunning(child)).toBe(true);
    await endAllJobs();
    expect(isRunning(child)).toBe(false);
  });

  it('may be allowed to leave a daemon', async () => {
    const { script, pid } = stubbornChild();
    await sh(script, { leavesDaemon: true });
    const child = await pid();
    onTestFinished(() => void process.kill(child, 'SIGKILL'));
    await endAllJobs();
    expect(isRunning(child)).toBe(true);
  });

  it.runIf(process.platform === 'linux')("holds no pane's terminal", async () => {
    const pane = new Pane({ cols: 20, rows: 5 }, 0);
    onTestFinished(() => pane.dispose());
    pane.spawn({ file: '/bin/cat', args: [], cwd: '/', env });
    const held = String((await sh('ls -l /proc/self/fd')).stdout);
    expect(held).toMatch(/ 1 -> /);
    expect(held).not.toMatch(/ptmx|pts/);
  });
});
