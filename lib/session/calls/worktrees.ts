import { diffAgent, mergeAgent } from '../checkout/worktrees';
import { defineCall, nothingGuarded, oneAgent } from './call';

export const diff = defineCall({
  args: oneAgent,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  run({ agent }, context) {
    const { session } = context;
    const target = session.find(agent);
    session.git.lookSoon(target);
    return diffAgent(target, context, session.services);
  },
});

export const merge = defineCall({
  args: oneAgent,
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ agent }, context) {
    const { session } = context;
    const target = session.find(agent);
    const summary = await mergeAgent(target, context, session.services);
    const { repository } = target.info;
    for (const other of session.agents) if (other.info.repository === repository) session.git.lookSoon(other);
    return { summary };
  },
  message: ({ summary }) => summary,
});
