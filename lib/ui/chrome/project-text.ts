// A service's address and a check's result, in the sidebar's words.
import type { AgentInfo, CheckInfo } from '../../protocol/agent-info';
import { checkText } from '../../protocol/sentences';
import type { Span } from './spans';

const CHECK_MARKS: Record<CheckInfo['state'], Span> = {
  running: ['◐', 'busy'],
  passed: ['✓', 'good'],
  failed: ['✗', 'bad'],
};

export function checkSpan({ check }: AgentInfo): Span | null {
  if (!check) return null;
  const [mark, role] = CHECK_MARKS[check.state];
  return [`${mark} ${checkText(check)}`, role];
}

export function projectRows(agent: AgentInfo): Span[][] {
  const { url } = agent;
  const link: Span | null = url ? [url.replace('http://', ''), 'accent', url] : null;
  return [link, checkSpan(agent)].flatMap((span) => (span ? [[span]] : []));
}

/** The one thing to say where there is no room for more. Conflicts and merged work say more than a check does. */
export function briefProject({ url, check, landing }: AgentInfo): Span | null {
  if (url) return [url.slice(url.lastIndexOf(':')), 'accent', url];
  if (!check || landing?.state === 'conflicts' || landing?.state === 'merged') return null;
  const [mark, role] = CHECK_MARKS[check.state];
  return [`check ${mark}`, role];
}
