import { wrongUsage } from '../../errors/refusal';
import { readBudget } from '../../protocol/budget';
import { checkDeadline } from '../../protocol/limits';
import { call } from '../client';
import { defineCommand, textFlag } from '../command';
import { parseDuration } from '../../text/durations';
import { print } from '../output';

export const set = defineCommand({
  name: 'set',
  positionals: '<agent>',
  summary: "Change an agent's name, its dangerous mode or its budget",
  flags: {
    name: textFlag('Its new name'),
    dangerous: { ...textFlag('Grant its permissions without asking'), choices: ['on', 'off'] },
    for: textFlag('With --dangerous on: only for this long, with no restart'),
    budget: textFlag("The most that it may spend in all: tokens such as 500k, dollars such as '$5', or off"),
  },
  examples: [
    ['nsq set api --dangerous on --for 30m', 'No permission prompts for half an hour'],
    ['nsq set claude-2 --name docs', 'Rename it'],
    ["nsq set api --budget '$5'", 'At five dollars it is interrupted, and its queue is held'],
  ],
  async run({ paths, words: [agent = ''], flags }) {
    if (flags.for !== undefined && flags.dangerous !== 'on')
      throw wrongUsage('--for goes with --dangerous on. Add that.');
    if ((flags.name ?? flags.dangerous ?? flags.budget) === undefined)
      throw wrongUsage('Nothing was given to set. Add --name, --dangerous or --budget.');
    const forMs = flags.for === undefined ? undefined : parseDuration(flags.for, '--for', 'refused');
    // Here too, since an older host does not check.
    if (forMs !== undefined) checkDeadline(forMs);
    const dangerous = flags.dangerous === undefined ? undefined : flags.dangerous === 'on';
    const budget = flags.budget === undefined ? undefined : readBudget(flags.budget, '--budget');
    print((await call(paths, 'set', { agent, name: flags.name, dangerous, forMs, budget })).message);
  },
});
