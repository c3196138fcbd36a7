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

export function statusLook(agent: AgentInfo): { glyph: string; word: string; role: Role } {
  if (isServing(agent)) return { glyph: '●', word: 'running', role: 'good' };
  const look = LOOKS[agent.status];
  return agent.status === 'exited' && agent.exitCode
    ? { ...look, word: `exited ${agent.exitCode}`, role: 'bad' }
    : look;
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
