import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { TRASH_DAYS } from '../../git/trash';
import { plainLine } from '../../text/plain';
import { shellWord } from '../../text/shell';
import type { Agent } from '../agent/agent';
import { worktreeOf } from '../checkout/access';
import { obstaclesTo, removeWorktree } from '../checkout/removal';
import { defineCall, nothingGuarded, oneAgent, optionalFlag, optionalText } from './call';
import { accessFor, findWorktree, leftOverNamed } from './worktrees';

/** The CLI's own command for the agent's conversation, as a line for a shell. */
function resumeCommandOf({ record, adapter: { cli } }: Agent, folderIsGone: boolean): string | null {
  const { conversation } = record.conversation;
  const { cwd, env, homeEnv } = record.identity;
  if (!cli?.resumeCommand || conversation === null) return null;
  const variables = Object.entries({ ...homeEnv, ...env })
    .filter(([name]) => name !== 'HOME' && cli.homeVariables.includes(name))
    .flatMap(([name, value]) => (value === null ? [] : `${name}=${shellWord(value)}`));
  const command = [...variables, ...cli.resumeCommand(conversation).map(shellWord)].join(' ');
  return folderIsGone ? command : `cd ${shellWord(cwd)} && ${command}`;
}

export const removalPreview = defineCall({
  args: oneAgent,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run({ agent }, context) {
    const access = accessFor(context);
    const found = await findWorktree(agent, context);
    const record = await access.reach({ ...found, force: true });
    const obstacles = await obstaclesTo(record, { owner: found.owner, agents: context.session.agents }, access);
    return { ...obstacles, trashDays: TRASH_DAYS };
  },
});

/** Removes an agent if nothing is lost by it, or if forced. With `worktree`, it takes one that is left over too. */
export const remove = defineCall({
  args: z.strictObject({ agent: z.string(), force: optionalFlag, worktree: optionalFlag, shown: optionalText }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['rm'],
  async run({ agent: wanted, force = false, worktree: withWorktree = false, shown }, context) {
    const { session } = context;
    const leftOver = withWorktree ? await leftOverNamed(wanted, context) : null;
    if (leftOver) {
      const trashed = await removeWorktree({ ...leftOver, owner: null, force, shown }, session, accessFor(context));
      const worktree = { path: leftOver.worktree.path, removed: true, ...trashed };
      return { name: leftOver.name, leftOver: true, resumeCommand: null, worktree };
    }
    const agent = session.find(wanted);
    const { name } = agent;
    const { worktree } = agent.record.checkout;
    if (!force && agent.cli && agent.launch && !agent.atRest) {
      throw new Refusal('removal-in-turn', `${name} is in the middle of a turn.`, { agent: name });
    }
    const removed = withWorktree && (worktree !== null || !force);
    const trashed = removed
      ? await removeWorktree({ ...worktreeOf(agent), owner: agent, force, shown }, session, accessFor(context))
      : null;
    await session.remove(agent);
    // Others may have begun on its branch, and have another target now.
    if (trashed && agent.info.repository) session.git.lookSoonAtRepository(agent.info.repository);
    return {
      name,
      leftOver: false,
      resumeCommand: resumeCommandOf(agent, removed),
      worktree: worktree && { path: worktree.path, branch: worktree.branch, removed, branchRemoved: false, ...trashed },
    };
  },
  message({ name, leftOver, resumeCommand, worktree }) {
    const lines = [leftOver ? `${name} had no agent.` : `Removed ${name}.`];
    if (resumeCommand) lines.push(`To resume its conversation: ${plainLine(resumeCommand)}`);
    if (worktree?.filesOnly) {
      const place = `${plainLine(worktree.filesOnly)} for ${TRASH_DAYS} days`;
      lines.push(`Its worktree is removed. With no repository to restore it to, only its files are kept, in ${place}.`);
    } else if (worktree?.removed) {
      const { branch, branchRemoved } = worktree;
      const what = branchRemoved
        ? `Its worktree and the branch ${branch} are removed.`
        : `Its worktree is removed, and the branch ${branch} stays.`;
      lines.push(`${what} For ${TRASH_DAYS} days, \`nsq worktrees --restore ${shellWord(name)}\` undoes that.`);
    } else if (worktree) {
      lines.push(`Its work stays in ${plainLine(worktree.path)}, on the branch ${worktree.branch}.`);
    }
    if (worktree?.teardownProblem) lines.push(worktree.teardownProblem);
    return lines.join('\n');
  },
});
