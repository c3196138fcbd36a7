import { followHosts, hostIsDown, hostWasLost } from '../client';
import { defineCommand } from '../command';
import { printJson } from '../output';

export const events = defineCommand({
  name: 'events',
  summary: 'Print a JSON line for each agent, then one for each change',
  examples: [[`nsq events | jq -r .agent.status`, 'Follow every status']],
  async run({ paths }) {
    const ending = await followHosts(
      paths,
      {
        opening: { type: 'events' },
        event: ({ event }) => printJson(event, 0),
      },
      true,
    );
    throw ending ? hostWasLost(paths) : hostIsDown(paths);
  },
});
