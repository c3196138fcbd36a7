import * as z from 'zod/mini';
import { KINDS } from '../protocol/agent-info';

export const FORMAT = 1;

const maybeText = z.nullable(z.string());
const words = z.array(z.string());

const worktree = z.object({
  path: z.string(),
  branch: z.string(),
  /** The checkout that it was made from, and that `merge` brings it home to. */
  checkout: z.string(),
  /** The branch that `merge` goes into. Null if the checkout was on none. */
  target: maybeText,
  baseCommit: z.string(),
  /** Files that nsq copied in, which are not the agent's work. */
  copied: words,
});

const agent = z.object({
  // It names files, so it must never be a path.
  id: z.string().check(z.regex(/^[0-9a-f]+$/)),
  name: z.string(),
  kind: z.enum(KINDS),
  cwd: z.string(),
  args: words,
  model: maybeText,
  /** The `--env` values. */
  env: z.record(z.string(), z.string()),
  /** The variables that locate the CLI's home. Null is one that was not set. */
  homeEnv: z.record(z.string(), maybeText),
  conversation: maybeText,
  earlierConversations: words,
  transcript: maybeText,
  dangerous: z.boolean(),
  dangerousUntil: maybeText,
  /** The last launch skipped permissions by itself. */
  bypassed: z.boolean(),
  /** The user switched dangerous mode off after such a launch. */
  dangerousRevoked: z.boolean(),
  /** By the user. */
  stopped: z.boolean(),
  inTurn: z.boolean(),
  exitCode: z.nullable(z.int()),
  /** When it last started, stopped or exited. */
  since: z.string(),
  lastMessage: maybeText,
  unread: z.boolean(),
  queue: words,
  queueHeld: z.boolean(),
  worktree: z.nullable(worktree),
  /** What its tools have written, for collisions. */
  written: words,
  /** Set for as long as any process of its last launch may be alive. */
  process: z.nullable(z.object({ pid: z.int(), start: z.string() })),
});

export const savedState = z.object({
  version: z.literal(FORMAT),
  /** The host shut down in order, and left no process behind. */
  clean: z.boolean(),
  agents: z.array(agent),
  layout: z.unknown(),
});

export type SavedAgent = z.infer<typeof agent>;
export type SavedState = z.infer<typeof savedState>;
