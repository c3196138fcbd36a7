import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { plainLine } from '../../text/plain';
import { shellWord } from '../../text/shell';
import type { Agent } from '../agent/agent';
import { removeWorktreeOf } from '../checkout/worktrees';
import type { Session } from '../session';
import { defineCall, optionalFlag } from './call';

/** The CLI's own command for the agent's conversation, as a line for a shell. */
function resumeCommandOf({ record, adapter: { cli } }: Agent, folderIsGone: boolean): string | null {
  const { conversation } = record.conversation;
  const { cwd, env, homeEnv } = record.identity;
  if (!cli || conversation === null) return null;
  const variables = Object.entries({ ...homeEnv, ...env })
    .filter(([name]) => name !== 'HOME' && cli.homeVariables.includes(name))
    .flatMap(([name, value]) => (value === null ? [] : `${name}=${shellWord(value)}`));
  const command = [...variables, ...cli.resumeCommand(conversation).map(shellWord)].join(' ');
  return folderIsGone ? command : `cd ${shellWord(cwd)} && ${command}`;
}

function refuseIfShared(agent: Agent, session: Session): void {
  const inside = `${agent.record.checkout.worktree?.path}/`;
  const other = session.agents.find(
    (each) => each !== agent && each.adapter.cli && `${each.info.cwd}/`.startsWith(inside),
  );
  if (other) throw new Refusal('worktree-in-use', `${other.name} works in the worktree of ${agent.name} too.`);
}

/** Removes an agent if nothing is lost by it, or if forced. */
export const remove = defineCall({
  args: z.strictObject({ agent: z.string(), force: optionalFlag, worktree: optionalFlag }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['rm'],
  async run({ agent: wanted, force = false, worktree: withWorktree = false }, context) {
    const { session } = context;
    const agent = session.find(wanted);
    const { name } = agent;
    const { worktree } = agent.record.checkout;
    if (!force && agent.adapter.cli && agent.launch && !agent.atRest) {
      throw new Refusal('removal-in-turn', `${name} is in the middle of a turn.`, { agent: name });
    }
    if (withWorktree && !force) refuseIfShared(agent, session);
    if (withWorktree) await removeWorktreeOf(agent, force, context, session.services);
    await session.remove(agent);
    return {
      name,
      resumeCommand: resumeCommandOf(agent, worktree !== null && withWorktree),
      worktree: worktree && { path: worktree.path, branch: worktree.branch, removed: withWorktree },
    };
  },
  message({ name, resumeCommand, worktree }) {
    const lines = [`Removed ${name}.`];
    if (resumeCommand) lines.push(`To resume its conversation: ${plainLine(resumeCommand)}`);
    if (worktree?.removed) lines.push(`Its worktree and the branch ${worktree.branch} are removed.`);
    else if (worktree) lines.push(`Its work stays in ${plainLine(worktree.path)}, on the branch ${worktree.branch}.`);
    return lines.join('\n');
  },
});
