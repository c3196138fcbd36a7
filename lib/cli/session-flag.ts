import type { SessionPaths } from '../protocol/paths';

export const defaultSession = (): string => process.env.NSQ_SESSION || 'default';

/** What to add to a suggested command so that it reaches this session. */
export function sessionFlag({ name }: SessionPaths): string {
  return name === defaultSession() ? '' : ` -s ${name}`;
}

/** Makes each command that nsq's own words suggest reach this session, unless it names one already. */
export function adviceFor(paths: SessionPaths, text: string): string {
  const flag = sessionFlag(paths);
  return text.replace(/`nsq(?: [^`\n]*)?`/g, (command) =>
    / -s |--help/.test(command) ? command : command.replace(/(?<=^`|&& )nsq/g, `nsq${flag}`),
  );
}
