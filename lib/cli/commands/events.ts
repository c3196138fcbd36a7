import { hostIsDown, hostWasLost, reachHost } from '../client';
import { defineCommand } from '../command';
import { printJson } from '../output';

export const events = defineCommand({
  name: 'events',
  summary: 'Print a JSON line for each agent, then one for each change',
  examples: [[`nsq events | jq -r .agent.status`, 'Follow every status']],
  async run({ paths }) {
    const ending = await reachHost(paths, {
      opening: { type: 'events' },
      event: ({ event }) => printJson(event, 0),
    });
    throw ending ? hostWasLost(paths) : hostIsDown(paths);
  },
});
