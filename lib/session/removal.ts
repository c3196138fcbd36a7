import { Refusal } from '../errors/refusal';
import type { Args } from '../protocol/calls';
import type { Caller } from '../protocol/program';
import { plainLine } from '../text/plain';
import { shellWord } from '../text/shell';
import type { Agent } from './agent';
import { isInTurn } from './remember';
import type { Session } from './session';
import { checkNothingIsLost, takeBackWorktree } from './worktrees';

function wayBack({ saved, adapter }: Agent, folderIsGone: boolean): string[] {
  if (!adapter.cli || saved.conversation === null) return [];
  const variables = Object.entries({ ...saved.homeEnv, ...saved.env })
    .filter(([name]) => name !== 'HOME' && adapter.cli?.homeVariables.includes(name))
    .flatMap(([name, value]) => (value === null ? [] : `${name}=${shellWord(value)}`));
  const command = [...variables, ...adapter.cli.resumeCommand(saved.conversation).map(shellWord)].join(' ');
  return [
    `To resume its conversation: ${plainLine(folderIsGone ? command : `cd ${shellWord(saved.cwd)} && ${command}`)}`,
  ];
}

function refuseIfShared(agent: Agent, session: Session): void {
  const inside = `${agent.saved.worktree?.path}/`;
  const lodger = session.agents.find(
    (other) => other !== agent && other.adapter.cli && `${other.saved.cwd}/`.startsWith(inside),
  );
  if (lodger)
    throw new Refusal(
      'refused',
      `${lodger.name} works in the worktree of ${agent.name} too. Remove that agent first, or use --force.`,
    );
}

/** Removes an agent if nothing is lost by it, or if forced. Returns what to tell the user. */
export async function removeAgent(session: Session, args: Args<'remove'>, caller: Caller): Promise<string> {
  const agent = session.find(args.agent);
  const { name, saved } = agent;
  const { worktree } = saved;
  if (!args.force) {
    if (agent.adapter.cli && (isInTurn(agent.info.status) || agent.launch?.summary.turnExpected)) {
      throw new Refusal(
        'refused',
        `${name} is in the middle of a turn. Wait for it, interrupt it, or use \`nsq rm ${shellWord(name)} --force\`.`,
      );
    }
    if (args.worktree) {
      refuseIfShared(agent, session);
      await checkNothingIsLost(agent, caller);
      // Again once it can write no more.
      await agent.stop();
      await checkNothingIsLost(agent, caller);
    }
  }
  if (args.worktree) {
    await agent.stop();
    await takeBackWorktree(saved, caller);
  }
  await session.remove(agent);
  const lines = [`Removed ${name}.`, ...wayBack(agent, worktree !== null && args.worktree === true)];
  if (worktree && args.worktree) lines.push(`Its worktree and the branch ${worktree.branch} are removed.`);
  else if (worktree) lines.push(`Its work stays in ${plainLine(worktree.path)}, on the branch ${worktree.branch}.`);
  return lines.join('\n');
}
