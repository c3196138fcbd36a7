import * as z from 'zod/mini';
import { Refusal, wrongUsage } from '../../errors/refusal';
import { BUILT_IN_CLIS, isBuiltInCli } from '../../protocol/clis';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import type { AgentOrder } from '../agent/new-agent';
import { currentFolder } from '../agent/shell-folder';
import { startServicesBeside } from '../project/apply';
import type { Session } from '../session';
import { defineCall, optionalFlag, optionalText } from './call';
import { callingAgent, needsOfPrompt } from './guard';

function checkCaps({ id, depth }: NonNullable<AgentOrder['team']>, isLead: boolean, session: Session): void {
  const { max_agents: maxAgents, max_depth: maxDepth } = session.services.config.mcp;
  if (depth + Number(isLead) > maxDepth) {
    const limit = `Helpers may go ${counted(maxDepth, 'level')} deep`;
    const cause = depth > maxDepth ? `${limit}, so you may not start any.` : `${limit}, so leave out "lead".`;
    throw new Refusal('helpers-too-deep', `${cause} The user can raise max_depth under [mcp] in the config.`);
  }
  if (session.records().filter(({ team }) => team.team === id).length < maxAgents) return;
  throw new Refusal(
    'too-many-helpers',
    `There are ${counted(maxAgents, 'helper')} already, which is the cap. Send one of them a prompt. The user can remove one, or raise max_agents under [mcp] in the config.`,
  );
}

/** Starts an agent for the tools of `nsq mcp`. A lead's helpers and theirs share one cap. */
export const startHelper = defineCall({
  args: z.strictObject({
    cli: z.string(),
    prompt: z.string(),
    name: optionalText,
    model: optionalText,
    worktree: optionalFlag,
    lead: optionalFlag,
  }),
  effect: 'launches',
  runsProgram: true,
  needs: ({ prompt }) => needsOfPrompt(prompt),
  async run({ cli: kind, worktree, ...order }, context) {
    const { session } = context;
    if (!isBuiltInCli(kind))
      throw wrongUsage(
        `"${plainLine(kind, 60)}" is not an agent CLI that can be a helper. Those are: ${BUILT_IN_CLIS.join(', ')}.`,
      );
    const lead = callingAgent(context);
    // A CLI may give its MCP servers only a few of its variables, and none of its keys.
    const env = lead?.launch?.setup.spec.env ?? context.caller.env;
    const caller = { env, cwd: lead ? await currentFolder(lead) : context.caller.cwd };
    const above = lead?.record.team;
    const team = {
      id: above?.team ?? lead?.id ?? context.caller.env.NSQ_MCP ?? '',
      depth: (above?.teamDepth ?? 0) + 1,
    };
    // In the same tick as the record arrives, so that calls which come together cannot all pass.
    checkCaps(team, order.lead ?? false, session);
    const work = { ...context, caller };
    const agent = await session.add(
      { ...order, kind, team, startedBy: lead?.id, worktree: worktree ? {} : undefined },
      {},
      work,
    );
    await startServicesBeside(agent, session, work);
    return agent.info;
  },
});
