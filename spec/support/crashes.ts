import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Sandbox } from './sandbox';
import { isRunning, launches } from './stand-in';

const AGENTS_KEPT = 4;

export function seeded(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Kills the host at seeded moments in the middle of work, and checks after each that nothing was lost or doubled. */
export async function crashRepeatedly(box: Sandbox, rounds: number, seed: number): Promise<void> {
  const random = seeded(seed);
  const promised = new Map<string, string | null>();
  const tabs = async () => JSON.parse(await box.nsq('layout', '--json'));
  await box.nsq('up');
  for (let round = 0; round < rounds; round++) {
    const host = box.host();
    const work = ['a', 'b'].map(async (letter, index) => {
      const name = `${letter}${round}`;
      const what =
        index === 0
          ? ['claude', `SAY ${name}`]
          : ['--', 'sh', '-c', 'trap "" HUP; echo $$ >> pids; while sleep 0.1; do date; done'];
      if ((await box.try(['run', '--name', name, '--tab', `tab-${name}`, ...what])).code === 0)
        promised.set(name, null);
    });
    // The moment of the kill, not a wait for anything.
    await delay(random() * 900);
    await box.crash();
    await Promise.all(work);
    await box.nsq('up');
    expect(box.host()).not.toEqual(host);

    // One that was killed before it had written its conversation is started a second time.
    const isStarting = ({ kind, status, heard }) => kind === 'claude' && status !== 'stopped' && !heard;
    await expect.poll(async () => (await box.agents()).filter(isStarting)).toEqual([]);
    const agents = await box.agents();
    const layout = await tabs();
    for (const [name, conversation] of promised) {
      const agent = agents.find((each) => each.name === name);
      expect(agent, `${name} after kill ${round}`).toBeDefined();
      if (conversation) expect(agent.conversation).toBe(conversation);
      expect(layout.find((tab) => tab.name === `tab-${name}`)?.panes).toMatchObject([{ id: agent.id }]);
      promised.set(name, agent.conversation);
    }
    const current = agents.map(({ pid }) => pid);
    const started = [
      ...launches(box).map(({ pid }) => pid),
      ...box.read('pids').split('\n').filter(Boolean).map(Number),
    ];
    expect(started.filter((pid) => isRunning(pid) && !current.includes(pid))).toEqual([]);
    // Only the living are carried over, since the system hands old pids out again.
    box.write(`${box.home}/launches.jsonl`, '');
    box.write(
      'pids',
      current
        .filter(Boolean)
        .map((pid) => `${pid}\n`)
        .join(''),
    );
    for (const { name } of agents.slice(0, -AGENTS_KEPT)) {
      await box.nsq('rm', name, '--force');
      promised.delete(name);
    }
  }
  expect(box.read(box.paths().log)).toBe('');
}
