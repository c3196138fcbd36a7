// Where an agent's work stands, in the sidebar's words.
import type { AgentInfo, Landing, PullRequest } from '../../protocol/agent-info';
import { pullRequestText } from '../../protocol/sentences';
import { briefProject, projectRows } from './project-text';
import type { Span } from './spans';

const STATES: Record<Landing['state'], Span> = {
  empty: ['no work yet', 'muted'],
  unmerged: ['unmerged', 'attention'],
  conflicts: ['conflicts', 'bad'],
  pushed: ['pushed', 'accent'],
  merged: ['merged', 'good'],
};

/** What follows a pull request's number where there is no room for words. */
const MARKS = {
  none: ['', 'accent'],
  pending: [' ◐', 'busy'],
  passing: [' ✓', 'good'],
  failing: [' ✗', 'bad'],
  unknown: [' ?', 'muted'],
  merged: [' merged', 'good'],
  closed: [' closed', 'muted'],
} satisfies Record<string, Span>;

function markOf({ state, checks }: PullRequest): Span {
  return MARKS[state === 'open' ? (checks ?? 'unknown') : state];
}

/** Two changes to one file are no alarm if they are known to merge. */
export function alarmingCollisions({ collisions }: AgentInfo): AgentInfo['collisions'] {
  return collisions.filter(({ conflicts }) => conflicts !== false);
}

export function isWorkInTrouble(agent: AgentInfo): boolean {
  const { landing, pullRequest } = agent;
  if (pullRequest?.state === 'open' && pullRequest.checks === 'failing') return true;
  return landing?.state === 'conflicts' || agent.check?.state === 'failed' || alarmingCollisions(agent).length > 0;
}

export function landingSpans({ state, ahead, behind }: Landing): Span[] {
  return [STATES[state], [ahead > 0 ? ` ↑${ahead}` : '', 'muted'], [behind > 0 ? ` ↓${behind}` : '', 'muted']];
}

/** A row each for the branch, its pull request, a service's address and the check. */
export function landingRows(agent: AgentInfo): Span[][] {
  const { landing, pullRequest } = agent;
  const rows = landing ? [landingSpans(landing)] : [];
  if (pullRequest) rows.push([[pullRequestText(pullRequest), markOf(pullRequest)[1]]]);
  return [...rows, ...projectRows(agent)];
}

/** The one thing to say where there is no room for more. */
export function briefLanding(agent: AgentInfo): Span | null {
  const { landing, pullRequest } = agent;
  const project = briefProject(agent);
  if (project) return project;
  if (pullRequest && landing?.state !== 'conflicts' && (pullRequest.state === 'open' || landing?.state === 'pushed')) {
    const [mark, role] = markOf(pullRequest);
    return [`#${pullRequest.number}${mark}`, role];
  }
  return landing && landing.state !== 'empty' ? STATES[landing.state] : null;
}
