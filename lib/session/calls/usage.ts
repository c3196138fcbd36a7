import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { GROUPINGS } from '../../protocol/usage';
import { usageReport } from '../../store/usage-report';
import { memoryOfTrees } from '../../system/process-tree';
import { verdictIsIn } from '../usage/verdict';
import { obstacleToSleep } from '../sleep/obstacles';
import { defineCall, noArgs, nothingGuarded, oneAgent } from './call';

/** As `list`, with what takes a moment to find out: each agent's memory, and the last of its usage. */
export const measure = defineCall({
  args: noArgs,
  effect: 'reads',
  needs: nothingGuarded,
  async run(_args, { session }) {
    await Promise.all([session.usage.catchUp(session.agents), ...session.agents.map(verdictIsIn)]);
    const memory = await memoryOfTrees(session.agents.flatMap(({ info }) => info.pid ?? []));
    return session.agents.map(({ info }) => ({
      ...info,
      memory: info.asleep ? 0 : (memory.get(info.pid ?? 0) ?? null),
    }));
  },
});

export const usage = defineCall({
  args: z.strictObject({ by: z.enum(GROUPINGS), sinceMs: z.optional(z.number()) }),
  effect: 'reads',
  needs: nothingGuarded,
  async run({ by, sinceMs }, { session }) {
    await session.usage.catchUp(session.agents);
    const { paths, config } = session.services;
    return usageReport(paths, config.usage.daily_budget, by, sinceMs);
  },
});

export const sleep = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs: nothingGuarded,
  async run({ agent }, { session }) {
    const target = session.find(agent);
    const sleeper = session.sleeperOf(target);
    if (!sleeper) throw new Refusal('cannot-sleep', `${target.name} cannot sleep, since ${obstacleToSleep(target)}.`);
    await sleeper.sleep();
    return { name: target.name };
  },
  message: ({ name }) => `${name} is asleep. A key or a prompt wakes it.`,
});
