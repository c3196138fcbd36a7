import type { AgentInfo } from '../protocol/agent-info';
import { overBudgetText } from '../protocol/limit-text';
import type { TurnOutcome } from '../status/types';
import { plainLine } from '../text/plain';

const TEXT_CHARS = 200;

/** Something that the user would want to be told. */
export interface Notification {
  type: 'needs-you' | 'failed' | 'finished' | 'exited' | 'over-budget';
  agent: AgentInfo;
  /** In the CLI's own words. */
  text: string;
}

/** How the agent's turn has just ended, if it has. */
function newOutcome({ turn: earlier }: AgentInfo, { turn }: AgentInfo): TurnOutcome | null {
  const isKnown = turn?.number === earlier?.number && turn?.outcome === earlier?.outcome;
  return isKnown ? null : (turn?.outcome ?? null);
}

/** What to tell of a change in one agent, if anything. */
export function notificationFor(before: AgentInfo, agent: AgentInfo): Notification | null {
  const opened = agent.requests.find(({ id }) => !before.requests.some((request) => request.id === id));
  // A request that a report announced and a hook then spelled out is one event, not two.
  const replacesReport =
    agent.requests.length <= before.requests.length && before.requests.some(({ answerable }) => !answerable);
  if (opened && !replacesReport) return { type: 'needs-you', agent, text: opened.text };
  // A CLI that ends well, or a shell that ends at all, was left by the user.
  const endIsNews = agent.kind === 'command' || (agent.kind !== 'shell' && agent.exitCode !== 0);
  if (agent.status === 'exited' && before.status !== 'exited' && endIsNews) {
    return { type: 'exited', agent, text: `exit code ${agent.exitCode}` };
  }
  const outcome = newOutcome(before, agent);
  if (agent.overBudget && agent.overBudget !== before.overBudget)
    return { type: 'over-budget', agent, text: overBudgetText(agent) ?? '' };
  if (outcome === 'failed') return { type: 'failed', agent, text: agent.detail ?? '' };
  if (outcome !== 'finished' || (agent.queued > 0 && !agent.queueHeld)) return null;
  // A command that prints now and then finishes each time, and once is enough until it has been looked at.
  return agent.kind === 'command' && before.unread ? null : { type: 'finished', agent, text: agent.lastMessage ?? '' };
}

/** False once it has been answered or put right. */
export function stillHolds({ type }: Notification, now: AgentInfo | undefined): boolean {
  return type === 'over-budget' ? Boolean(now?.overBudget) : now?.status === type;
}

const headline = ({ type, agent }: Notification): string => `${agent.name} ${type.replace('-', ' ')}`;

/** One notification for a burst, with those who wait first. */
export function mergeNotifications(burst: Notification[]): { title: string; body: string } {
  const [only] = burst;
  if (only && burst.length === 1) return { title: plainLine(headline(only)), body: plainLine(only.text, TEXT_CHARS) };
  const rank = ({ type }: Notification): number => (type === 'needs-you' ? 0 : 1);
  const headlines = new Set([...burst].sort((a, b) => rank(a) - rank(b)).map(headline));
  return { title: `nsq: ${burst.length} updates`, body: plainLine([...headlines].join(', '), TEXT_CHARS) };
}
