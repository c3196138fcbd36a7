import { wrongUsage } from '../errors/refusal';

const MB = 1024 * 1024;

/** Each is above real use, and docs/security.md states it. */
export const LIMITS = {
  // A tool's result can be a whole file or an image.
  hookBytes: 32 * MB,
  promptBytes: 2 * MB,
  // Linux takes 128 kB in one argument, and a first prompt is given to `nsq run` as one.
  argumentBytes: 120_000,
  // Room for the largest prompt, with every character escaped, and an environment.
  messageBytes: 16 * MB,
  // macOS has 511 PTYs for the whole machine.
  panes: 256,
  nameLength: 64,
  comments: 200,
  queuedPrompts: 100,
  // Of each CLI, in one folder.
  listedConversations: 100,
  // Of each agent, in one search.
  matches: 200,
  searchLength: 1000,
  // Of dangerous mode with a deadline.
  deadlineMs: 30 * 86_400_000,
} as const;

export function checkDeadline(forMs: number): void {
  if (forMs >= 1 && forMs <= LIMITS.deadlineMs) return;
  throw wrongUsage('A deadline takes a time above zero and up to 30d.', 'bad-deadline');
}
