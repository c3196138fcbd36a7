import { findAgent } from '../../protocol/find-agent';
import { hostIsDown, listAgents, tryCall } from '../client';
import { defineCommand } from '../command';
import { checkCanGoToAgent, goToAgent, openWorkspace } from '../open-workspace';

export const attach = defineCommand({
  name: 'attach',
  positionals: '[agent]',
  summary: 'Open the workspace with that agent focused',
  flags: { 'read-only': { type: 'boolean', describe: 'Watch, without typing or resizing' } },
  examples: [['nsq attach api', 'Go straight to the agent named api']],
  async run({ paths, words: [agent], flags }) {
    checkCanGoToAgent(paths);
    const readOnly = flags['read-only'] ?? false;
    if (readOnly && !(await tryCall(paths, 'list', {}))) throw hostIsDown(paths);
    if (agent === undefined) await openWorkspace(paths, { readOnly });
    else await goToAgent(paths, findAgent(await listAgents(paths), agent, true).id, readOnly);
  },
});
