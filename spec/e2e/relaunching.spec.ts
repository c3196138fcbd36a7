import { describe, expect, it } from 'vitest';
import { filesUnder, launches, standInSandbox, turn } from '../support/stand-in';

const WORK = { ANTHROPIC_API_KEY: 'made-up-work-key', AWS_PROFILE: 'work-profile', COLOUR: 'plum' };
const OTHER_LOGIN = { AWS_PROFILE: 'home-profile' };
const NAMED = 'ANTHROPIC_API_KEY is gone, AWS_PROFILE differs';

async function startedAtWork() {
  const box = standInSandbox();
  await box.try(['run', 'claude', '--name', 'api'], { env: WORK });
  await turn(box, 'api', 'SAY hello');
  const launch = async (number: number) => {
    await expect.poll(() => launches(box).length).toBe(number);
    return launches(box).at(-1).env;
  };
  return { box, launch };
}

describe("an agent's environment", () => {
  it("is the caller's after a restart from a shell, which names the account variables that differ", async () => {
    const { box, launch } = await startedAtWork();
    const { code, stdout } = await box.try(['restart', 'api'], { env: OTHER_LOGIN });
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining(NAMED) });
    expect(stdout).not.toMatch(/COLOUR|-profile|made-up/);
    expect(await launch(2)).toMatchObject(OTHER_LOGIN);
    expect((await box.agent('api')).notice).toContain(NAMED);
    expect((await box.try(['restart', 'api'], { env: OTHER_LOGIN })).stdout).toBe('Restarted api.\n');
  });

  it('is its own with --keep-env, and after a restart from the workspace', async () => {
    const { box, launch } = await startedAtWork();
    await box.nsq('stop', 'api');
    expect((await box.try(['start', 'api', '--keep-env'], { env: OTHER_LOGIN })).stdout).toBe('Started api.\n');
    expect(await launch(2)).toMatchObject(WORK);
    const terminal = box.open([], { env: OTHER_LOGIN });
    await terminal.until('stand-in resumed');
    terminal.command('r');
    expect(await launch(3)).toMatchObject(WORK);
  });

  it('is not on disk, and `up` names what is gone', async () => {
    const { box } = await startedAtWork();
    await box.nsq('down');
    const values = Object.values(WORK);
    expect(filesUnder(box.env.NSQ_HOME).filter(({ text }) => values.some((value) => text.includes(value)))).toEqual([]);
    expect((await box.try(['up'], { env: OTHER_LOGIN })).stdout).toContain(
      `api: Its account may have changed: ${NAMED}.`,
    );
  });
});

describe('a failed agent', () => {
  it('is still failed after down and up, and idle after the user restarts it', async () => {
    const box = standInSandbox();
    await box.run('claude', 'FAIL', '--name', 'api');
    const { detail } = await box.until('api', { status: 'failed' });
    await box.nsq('down');
    await box.nsq('up');
    await box.until('api', { status: 'failed', detail, heard: true });
    await box.nsq('restart', 'api');
    await box.until('api', { status: 'idle', heard: true });
  });
});

describe('the log', () => {
  it('has a request that was answered in the workspace, and those that were open at a stop and at an exit', async () => {
    const box = standInSandbox();
    const asks = async (command: string) => {
      await box.nsq('send', 'api', `RUN ${command}`);
      return box.until('api', { status: 'needs-you' });
    };
    await box.run('claude', '--name', 'api');
    const terminal = box.open();
    await asks('echo one');
    await terminal.until('wants to run');
    // A key that follows the request too closely is dropped.
    await expect
      .poll(async () => (terminal.command('y'), (await box.agent('api')).status), { interval: 500 })
      .not.toBe('needs-you');
    await box.nsq('wait', 'api');
    await asks('echo two');
    await box.nsq('restart', 'api');
    process.kill((await asks('echo three')).pid, 'SIGKILL');
    await box.until('api', { status: 'exited' });
    expect(JSON.parse(await box.nsq('log', 'api', '--json'))).toMatchObject([
      { text: expect.stringContaining('one'), outcome: 'granted', by: 'workspace' },
      { text: expect.stringContaining('two'), outcome: 'closed', by: 'stop' },
      { text: expect.stringContaining('three'), outcome: 'closed', by: 'cli' },
    ]);
  });
});
