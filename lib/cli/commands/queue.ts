import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';

export const queue = defineCommand({
  name: 'queue',
  positionals: '<agent>',
  summary: 'Show, clear or release the prompts that `send --when-done` has queued',
  flags: {
    clear: { type: 'boolean', conflicts: 'release', describe: 'Drop them all' },
    release: { type: 'boolean', describe: 'Let a queue go on that an interrupt, a failure or a restart has held' },
    ...jsonFlag,
  },
  examples: [['nsq queue api --release', 'Send the next one']],
  async run({ paths, words: [agent = ''], flags }) {
    const change = flags.clear ? 'clear' : flags.release ? 'release' : undefined;
    const { prompts, held } = await call(paths, 'queue', { agent, change });
    if (flags.json) return printJson({ prompts, held });
    print(
      prompts.map((prompt, index) => `${index + 1}. ${plainLine(prompt, 200)}`).join('\n') || 'The queue is empty.',
    );
    if (held) print(`The queue is held. \`nsq queue ${agent} --release\` lets it go on.`);
  },
});
