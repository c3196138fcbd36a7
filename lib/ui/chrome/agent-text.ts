import { basename } from 'node:path';
import { type AgentInfo, isInTurn, isServing } from '../../protocol/agent-info';
import type { Status } from '../../status/types';
import type { Role } from './theme';

const LOOKS: Record<Status, { glyph: string; word: string; role: Role }> = {
  working: { glyph: '◐', word: 'working', role: 'busy' },
  'needs-you': { glyph: '◆', word: 'needs you', role: 'urgent' },
  finished: { glyph: '✓', word: 'finished', role: 'good' },
  idle: { glyph: '○', word: 'idle', role: 'muted' },
  failed: { glyph: '✗', word: 'failed', role: 'bad' },
  exited: { glyph: '■', word: 'exited', role: 'muted' },
  stopped: { glyph: '□', word: 'stopped', role: 'muted' },
};

const MINUTE_MS = 60_000;

/** Its turn was ended from outside, as by a crash, and it has done nothing since. */
function isCutOff({ cli, status, turn }: AgentInfo): boolean {
  return Boolean(cli) && status === 'idle' && turn?.outcome === 'cut-off';
}

function isHeldByBudget({ overBudget, status }: AgentInfo): boolean {
  return overBudget !== null && status === 'idle';
}

export function statusLook(agent: AgentInfo): { glyph: string; word: string; role: Role } {
  if (isServing(agent)) return { glyph: '●', word: 'running', role: 'good' };
  const { status, exitCode, turn, heard, notice } = agent;
  const look = LOOKS[status];
  if (status === 'exited' && exitCode) return { ...look, word: `exited ${exitCode}`, role: 'bad' };
  if (isCutOff(agent)) return { glyph: '⊘', word: 'cut off', role: 'bad' };
  if (status === 'failed' && agent.limit?.carriedOnBy) return { glyph: '↻', word: 'limited', role: 'attention' };
  if (isHeldByBudget(agent)) return { glyph: '⊘', word: 'over budget', role: 'bad' };
  if (agent.asleep && status !== 'failed') return { ...look, word: 'asleep', role: 'muted' };
  if (status === 'working' && agent.detail?.startsWith('retrying'))
    return { ...look, word: 'retrying', role: 'attention' };
  if (status !== 'idle') return look;
  if (!heard && notice === null) return { ...look, word: 'starting' };
  return turn?.outcome === 'interrupted' ? { ...look, word: 'interrupted' } : look;
}

export function hasHeldQueue({ queued, queueHeld }: AgentInfo): boolean {
  return queueHeld && queued > 0;
}

/** What has stopped its work, in a word. Null if nothing has. */
export function troubleOf(agent: AgentInfo): string | null {
  if (agent.limit?.carriedOnBy) return 'limited';
  if (isHeldByBudget(agent)) return 'over budget';
  if (agent.status === 'failed' || (agent.status === 'exited' && agent.exitCode)) return 'failed';
  if (isCutOff(agent)) return 'cut off';
  return hasHeldQueue(agent) ? 'held' : null;
}

/** An agent that was saved before it could have a title still has its last prompt. */
export function taskOf({ name, title, turn }: AgentInfo): string | null {
  // A command of one word is named for it.
  return title === name ? null : (title ?? turn?.prompt ?? null);
}

/** Whether each word is the agent's number, or is in what its row can say of it. */
export function passesFilter(agent: AgentInfo, filter: string): boolean {
  if (filter === '') return true;
  const { name, cli, kind, branch, repository, unread } = agent;
  const facts = [name, cli ?? kind, branch, repository && repositoryName(agent), taskOf(agent)];
  const states = [statusLook(agent).word, troubleOf(agent), hasHeldQueue(agent) && 'held', unread && 'unread'];
  const text = [...facts, ...states].filter(Boolean).join(' ').toLowerCase();
  const words = filter.toLowerCase().split(' ');
  return words.every((word) => word === String(agent.number) || text.includes(word));
}

function minutesText(minutes: number): string {
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

/** In minutes at the finest, so that an idle workspace has nothing to draw. */
export function age(since: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(since)) / MINUTE_MS);
  return minutes >= 1 ? minutesText(minutes) : '<1m';
}

export function dangerText(agent: AgentInfo, now: number): string | null {
  if (!agent.dangerousUntil) return agent.dangerous ? 'dangerous' : null;
  const minutes = Math.max(1, Math.ceil((Date.parse(agent.dangerousUntil) - now) / MINUTE_MS));
  return `dangerous, ${minutes > 60 && minutes % 60 ? `${Math.floor(minutes / 60)}h${minutes % 60}m` : minutesText(minutes)} left`;
}

export function needsYouText(count: number): string {
  return `${count} ${count === 1 ? 'needs' : 'need'} you`;
}

export function needsYou(agent: AgentInfo): boolean {
  return agent.status === 'needs-you';
}

/** Whether ending the agent would cut its work off. */
export function isAtWork(agent: AgentInfo): boolean {
  return (agent.kind !== 'shell' || Boolean(agent.cli)) && isInTurn(agent);
}

export function repositoryName(agent: AgentInfo): string {
  return agent.repository === null ? 'no repository' : basename(agent.repository) || agent.repository;
}

/** Its process has ended, and none is on its way. */
export function hasEnded({ status }: AgentInfo): boolean {
  return status === 'stopped' || status === 'exited';
}

/** The agent that it is listed under: the one that started it, if that is among these and in the same repository. */
export function leadOf({ startedBy, repository }: AgentInfo, agents: readonly AgentInfo[]): AgentInfo | undefined {
  return startedBy ? agents.find((other) => other.id === startedBy && other.repository === repository) : undefined;
}
