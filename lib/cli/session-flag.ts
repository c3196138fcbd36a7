import type { SessionPaths } from '../protocol/paths';

export const defaultSession = (): string => process.env.NSQ_SESSION || 'default';

/** What to add to a suggested command so that it reaches this session. */
export function sessionFlag({ name }: SessionPaths): string {
  return name === defaultSession() ? '' : ` -s ${name}`;
}
