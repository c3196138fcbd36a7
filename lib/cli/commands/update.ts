import { Refusal } from '../../errors/refusal';
import { shellWord } from '../../text/shell';
import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const update = defineCommand({
  name: 'update',
  positionals: '<agent>',
  summary: "Merge the target branch's new commits into an agent's branch, keeping its uncommitted work",
  flags: { ask: { type: 'boolean', describe: 'On a conflict, queue a prompt that asks the agent to resolve it' } },
  examples: [['nsq update api --ask', 'Exits 1 on a conflict, and leaves the markers']],
  async run({ paths, words: [agent = ''], flags: { ask } }) {
    const { message, name, conflicts, canAsk, queued } = await call(paths, 'update', { agent, ask });
    if (conflicts.length === 0) return print(message);
    const offer = canAsk ? `, or have the agent do it with \`nsq update ${shellWord(name)} --ask\`` : '';
    throw new Refusal('update-conflict', queued ? message : `${message}\nResolve them there${offer}.`);
  },
});
