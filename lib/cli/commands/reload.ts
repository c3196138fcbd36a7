import { VERSION } from '../../protocol/version';
import { call } from '../client';
import { defineCommand } from '../command';
import { hostCommand } from '../launcher';
import { print } from '../output';

export const reload = defineCommand({
  name: 'reload',
  summary: 'Hand the session to the nsq that is installed now, while the agents keep running',
  examples: [['nsq reload', 'After an upgrade, from a pane or from outside']],
  async run({ paths }) {
    await call(paths, 'reload', { command: hostCommand() });
    // The new host opens its socket once the old one has gone.
    await call(paths, 'list', {});
    print(`Session ${paths.name} now runs on nsq ${VERSION}, and its agents kept running.`);
  },
});
