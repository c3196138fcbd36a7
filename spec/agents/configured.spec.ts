import { afterEach, expect, it, vi } from 'vitest';
import { adapterOf } from '../../lib/agents/registry';
import { launchSpec, rig } from './support/rig';

const words = { prompt: ['{prompt}'], resume: ['--continue'], dangerous: ['--mode', 'yes'] };

afterEach(() => void vi.useRealTimers());

async function started(overrides = {}) {
  vi.useFakeTimers();
  const agent = await rig('acme', { words, silenceMs: 2500, ...overrides });
  agent.world.screen = '>';
  const after = (ms: number) => vi.advanceTimersByTimeAsync(ms);
  const report = (state: string) => (agent.driver.report(`state=${state}`), after(0));
  const send = (prompt: string, force = false) => Promise.all([agent.driver.submit(prompt, force), after(1000)]);
  return { ...agent, after, report, send };
}

it.each([
  [{ prompt: '--yes please' }, [' --yes please'], false],
  [{ args: ['--mode', 'yes'] }, ['--mode', 'yes'], true],
  [{ args: ['--mode', 'yes'], dangerous: true }, ['--mode', 'yes'], true],
  [{ args: ['--mode', 'yes', 'yes'], dangerousRevoked: true }, ['yes'], false],
  [{ args: ['--continue'], argumentsUsed: true }, ['--continue'], false],
])('starts a CLI from the config with %j', async (given, args, bypassesPermissions) => {
  const launch = await adapterOf({ kind: 'acme', configured: true }).prepare(launchSpec({ words, ...given }));
  expect(launch).toMatchObject({ program: { args }, bypassesPermissions });
});

it('takes neither its start-up, an echo nor a redraw for work', async () => {
  const { driver, key, after, statuses } = await started();
  for (const cause of [() => {}, () => key('a'), () => key('Enter'), () => key('b'), () => driver.resized()]) {
    cause();
    driver.output();
    await after(3000);
  }
  expect(statuses).toEqual(['idle', 'working', 'finished']);
});

it('does not finish a first prompt while the CLI has drawn nothing', async () => {
  const { driver, world, after, statuses } = await started({ prompt: 'task' });
  world.screen = '';
  driver.output();
  await after(20_000);
  expect(statuses).toEqual(['idle', 'working']);
});

it('keeps the first turn through the report of its start, and ignores silence from then on', async () => {
  const { driver, report, after, statuses } = await started({ prompt: 'task' });
  await report('idle');
  driver.output();
  await after(60_000);
  expect(statuses).toEqual(['idle', 'working']);
});

it('drops a turn that it had only guessed, as after a trust dialog, when the CLI reports that it rests', async () => {
  const { driver, key, report, after, statuses } = await started();
  key('Enter');
  driver.output();
  await after(100);
  await report('idle');
  expect(statuses).toEqual(['idle', 'working', 'idle']);
});

it('follows a CLI that reports only the end of each turn', async () => {
  const { report, send, after, statuses } = await started({ prompt: 'task' });
  await report('done');
  await send('more');
  await after(60_000);
  await report('done');
  expect(statuses).toEqual(['idle', 'working', 'finished', 'working', 'finished']);
});

it('holds back the Enter if a dialog opens after the paste', async () => {
  const { driver, report, after, typed } = await started();
  await report('idle');
  const refused = expect(driver.submit('task', false)).rejects.toMatchObject({ code: 'not-submitted' });
  await report('blocked');
  await after(1000);
  await refused;
  expect(typed).toEqual(['\x1b[200~task\x1b[201~']);
});

it('interrupts with one Ctrl+C, and presses none at rest', async () => {
  const { driver, after, typed, statuses } = await started({ prompt: 'task' });
  expect(await driver.interrupt()).toBe(true);
  await after(3000);
  expect(await driver.interrupt()).toBe(false);
  expect([typed, statuses.at(-1)]).toEqual([['C-c'], 'idle']);
});
