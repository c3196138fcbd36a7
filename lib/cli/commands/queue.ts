import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';
import { adviceFor } from '../session-flag';

export const queue = defineCommand({
  name: 'queue',
  positionals: '<agent>',
  summary: 'Show, clear or release the prompts that wait for an agent',
  flags: {
    clear: { type: 'boolean', conflicts: 'release', describe: 'Drop them all' },
    release: { type: 'boolean', describe: 'Let a queue go on that an interrupt, a failure or a restart has held' },
    ...jsonFlag,
  },
  examples: [['nsq queue api --release', 'Send the next one']],
  async run({ paths, words: [agent = ''], flags }) {
    const release = flags.release ? 'release' : undefined;
    const change = flags.clear ? 'clear' : release;
    // A host of an earlier version does not count them.
    const { prompts, held, unconfirmed = 0 } = await call(paths, 'queue', { agent, change });
    if (flags.json) return printJson({ prompts, held, unconfirmed });
    const lines = prompts.map((prompt, index) => {
      const doubt = index < unconfirmed ? ' (it was typed, and may have arrived)' : '';
      return `${index + 1}. ${plainLine(prompt, 200)}${doubt}`;
    });
    print(lines.join('\n') || 'The queue is empty.');
    if (held) print(adviceFor(paths, `The queue is held. \`nsq queue ${agent} --release\` lets it go on.`));
  },
});
