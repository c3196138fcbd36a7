import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it, type TestContext } from 'vitest';
import { callHost } from '../support/direct';
import { cannotRun } from '../support/needs';
import { makeRepository } from '../support/repository';
import { NSQ } from '../support/sandbox';
import { launches, standInSandbox } from '../support/stand-in';
import { hasReleaseCommit, RELEASE_COMMIT, releasedNsq } from './support/builds';

const OTHER_BUILD = /^nsq: The running host is (another build of|version) \d.*nsq down && nsq up.*\n$/;

function release(context: TestContext): string {
  if (!hasReleaseCommit()) cannotRun(context, `commit ${RELEASE_COMMIT}: run \`git fetch --unshallow\``);
  return releasedNsq();
}

/** A session whose host is one build, while `nsq` is the other, for the user and in every pane. */
async function mixedSession(builds: { host: string; client: string }) {
  const box = standInSandbox();
  makeRepository(box, { 'cart.txt': 'one\n' });
  box.script('nsq', `exec '${process.execPath}' '${builds.client}' "$@"`);
  const run = (program: string, args: string[], env = {}) =>
    promisify(execFile)(process.execPath, [program, ...args], { cwd: box.project, env: { ...box.env, ...env } });
  await run(builds.host, ['up']);
  /** Rejects unless it exits 0, and has said how to restart the host. */
  const nsq = async (args: string[], env?: object): Promise<string> => {
    const { stdout, stderr } = await run(builds.client, args, env);
    expect(stderr).toMatch(OTHER_BUILD);
    return stdout.trimEnd();
  };
  return { box, nsq };
}

describe.each([
  ["today's nsq at the released host", (released: string) => ({ host: released, client: NSQ })],
  ["the released nsq at today's host", (released: string) => ({ host: NSQ, client: released })],
])('%s', (_, buildsWith) => {
  it("runs an agent, is guarded in its pane, attaches and shuts down, and today's host takes over", async (context) => {
    const builds = buildsWith(release(context));
    const { box, nsq } = await mixedSession(builds);

    await nsq(['run', 'claude', 'RUN echo two >> cart.txt', '--name', 'api', '--worktree'], { COLOUR: 'green' });
    await expect(nsq(['wait', 'api'])).rejects.toMatchObject({ code: 3, stdout: 'needs-you\n' });
    expect(launches(box)[0].env.COLOUR).toBe('green');
    await nsq(['answer', 'api', 'yes']);
    await callHost(box, 'wait', { agents: ['api'], statuses: ['finished'] });
    expect(await nsq(['diff', 'api'])).toContain('+two');

    // The released host knows an agent by the caller's environment, so it must get that with every call.
    const attempts = ['status', 'keys api x', 'rm api --force', 'run -- cat', 'down'];
    await nsq(['send', 'api', `SH ${attempts.map((words) => `nsq ${words}; echo "code $?"`).join('; ')}`]);
    expect(await nsq(['wait', 'api'])).toBe('finished');
    const said = await nsq(['last', 'api']);
    expect(said.match(/code \d+/g)).toEqual(['code 0', 'code 1', 'code 1', 'code 1', 'code 1']);
    expect(said.match(/an agent may not/g)).toHaveLength(4);

    const terminal = box.terminal([process.execPath, builds.client, 'attach', 'api']);
    await terminal.until(/PANE +api/);
    terminal.type('SAY typed\r');
    await terminal.until('> SAY typed');
    terminal.command('q');
    expect(await terminal.exited).toBe(0);

    await nsq(['down']);
    expect(await box.try(['up'])).toMatchObject({ code: 0, stderr: '' });
    await expect.poll(() => launches(box)[1]?.args.join(' ')).toContain('--resume=');
  });
});
