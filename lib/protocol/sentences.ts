// What both the host and a command have to say, since either may be the one that is left to say it.
import { basename } from 'node:path';
import type { Guarded } from '../config/types';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import type { AgentInfo, CheckInfo, PullRequest } from './agent-info';

const GUARDED_ACTS: Record<Guarded, string> = {
  answer: 'answer a request',
  keys: "move the user's focus, or type raw keys or slash commands into a pane",
  shell: 'type into a shell or a plain command',
  command: 'start a plain command, apply nsq.toml, or check, commit, merge or push',
  dangerous: "use dangerous mode, reach an agent that has it on, or give a CLI's own arguments or --env",
  rm: 'remove an agent',
  down: 'shut the session down',
};

/** What an agent CLI is told when it tries, from its own pane, what would get round its permissions. */
export function guardRefusal(need: Guarded): Refusal {
  return new Refusal(
    'guarded',
    `Refused: an agent may not ${GUARDED_ACTS[need]} from its own pane. Ask the user to do it. ` +
      `They can allow it with allow = ["${need}"] under [security] in config.toml.`,
  );
}

export function agentCannotTrust(): Refusal {
  return new Refusal(
    'guarded',
    'Refused: an agent may not trust nsq.toml, whatever the config allows. Ask the user to.',
  );
}

export function checkText({ state, mergedWith }: CheckInfo): string {
  if (state === 'running') return 'checking';
  return state === 'failed' && mergedWith !== null ? 'merge check failed' : `check ${state}`;
}

export function noWorktree({ name, cwd }: Pick<AgentInfo, 'name' | 'cwd'>): Refusal {
  return new Refusal('no-worktree', `${name} has no worktree: it works in ${plainLine(cwd)} itself.`);
}

const CHECKS = { none: 'no checks', pending: 'checks running', passing: 'checks pass', failing: 'checks fail' };

export function pullRequestText({ number, state, checks }: PullRequest): string {
  if (state !== 'open') return `#${number} ${state}`;
  return `#${number} ${checks === null ? 'checks unknown' : CHECKS[checks]}`;
}

export function sessionIsDown(name: string): string {
  return `Session ${name} is down. \`nsq\` or \`nsq up\` brings it back.`;
}

/** What a tab is called on screen: its name, or else the repository of its panes, or else its first agent. */
export function tabLabel(name: string | null, members: readonly Pick<AgentInfo, 'name' | 'repository'>[]): string {
  const repository = members.find((agent) => agent.repository !== null)?.repository;
  if (name !== null || repository) return name ?? plainLine(basename(repository!) || repository!);
  return `${members[0]?.name ?? ''}${members.length > 1 ? ` +${members.length - 1}` : ''}`;
}
