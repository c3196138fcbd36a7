import { callStarting } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const up = defineCommand({
  name: 'up',
  summary: 'Bring the host up with no terminal, and resume the agents',
  examples: [['nsq up', 'After a reboot, or from a script']],
  run: async ({ paths }) => print((await callStarting(paths, 'up', {})).message),
});
