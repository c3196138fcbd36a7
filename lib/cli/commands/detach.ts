import { tryCall } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const detach = defineCommand({
  name: 'detach',
  summary: 'Detach every terminal; the agents go on',
  examples: [['nsq detach', 'Give every terminal its shell prompt back']],
  async run({ paths }) {
    print(
      (await tryCall(paths, 'detach', {}))?.result.message ??
        `Session ${paths.name} is not running, so nothing is attached.`,
    );
  },
});
