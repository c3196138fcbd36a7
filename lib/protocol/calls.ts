import * as z from 'zod/mini';
import type { Fact } from '../status/facts';
import type { Answer, Status } from '../status/types';
import { type AgentInfo, KINDS } from './agent-info';
import { layoutCalls, type LayoutResults } from './layout-calls';
import type { Program } from './program';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const words = z.array(z.string());
const count = z.int().check(z.positive());
const agent = z.string();
const oneAgent = z.object({ agent });
const nothing = z.object({});

const reply = z.union([z.object({ options: z.array(count) }), z.object({ text: z.string() })]);
const answer: z.ZodMiniType<Answer, Answer> = z.union([
  z.object({ type: z.literal('yes') }),
  z.object({ type: z.literal('always') }),
  z.object({ type: z.literal('no'), feedback: text }),
  z.object({ type: z.literal('replies'), replies: z.array(reply) }),
]);

/** All that the host can be asked, by a key, a click or a shell command. Clients import only its types. */
export const calls = {
  ...layoutCalls,
  list: nothing,
  run: z.object({
    kind: z.enum(KINDS),
    /** A CLI's own arguments, or the whole of a plain command. */
    args: z.optional(words),
    prompt: text,
    name: text,
    /** Relative to the caller's folder. */
    cwd: text,
    env: z.optional(z.record(z.string(), z.string())),
    tab: text,
    model: text,
    dangerous: flag,
    resume: text,
    worktree: z.optional(z.object({ base: text, branch: text })),
  }),
  /** A new shell beside that agent, in its folder. */
  split: z.object({ agent, side: z.enum(['right', 'down']) }),
  /** A new tab with a shell, in that agent's folder. */
  newTab: z.object({ agent: text, name: text }),
  /** The one agent that a name, an id or a prefix of either means. */
  find: oneAgent,
  peek: z.object({ agent, lines: z.optional(count) }),
  send: z.object({ agents: words, text: z.string(), force: flag, whenDone: flag }),
  queue: z.object({ agent, change: z.optional(z.enum(['clear', 'release'])) }),
  keys: z.object({ agent, keys: words }),
  wait: z.object({ agents: words, any: flag, statuses: z.optional(words), timeoutMs: z.optional(z.number()) }),
  answer: z.object({ agent, request: text, answer }),
  interrupt: oneAgent,
  stop: oneAgent,
  start: oneAgent,
  restart: oneAgent,
  remove: z.object({ agent, force: flag, worktree: flag }),
  set: z.object({ agent, name: text, dangerous: flag, forMs: z.optional(count) }),
  /** The user has looked at this agent. */
  seen: oneAgent,
  last: oneAgent,
  log: oneAgent,
  explain: oneAgent,
  history: oneAgent,
  diff: oneAgent,
  merge: oneAgent,
  /** The program that shows an agent's history or diff in the user's pager. */
  pager: z.object({ agent, subject: z.enum(['history', 'diff']) }),
  /** Moves the focus of the terminal that was last typed in. */
  focus: oneAgent,
  detach: nothing,
  /** Returns once every agent that is due has been launched. */
  up: nothing,
  down: z.object({ force: flag }),
};

/** What was done, in a sentence for the user. */
export interface Outcome {
  message: string;
}

export interface Waited {
  name: string;
  status: Status;
  exitCode: number;
}

export interface LoggedRequest {
  at: string;
  kind: string;
  text: string;
  outcome: string;
  by: string;
}

interface Results extends LayoutResults {
  list: AgentInfo[];
  run: AgentInfo;
  split: AgentInfo;
  newTab: AgentInfo;
  find: AgentInfo;
  peek: string;
  queue: { prompts: string[]; held: boolean };
  wait: Waited[];
  seen: null;
  last: string;
  log: LoggedRequest[];
  explain: { agent: AgentInfo; facts: Fact[] };
  history: string;
  diff: string;
  pager: Program;
}

export type CallName = keyof typeof calls;
export type Args<Name extends CallName> = z.infer<(typeof calls)[Name]>;
export type Result<Name extends CallName> = Name extends keyof Results ? Results[Name] : Outcome;

export interface CallOptions {
  /** Cancels the call. */
  signal?: AbortSignal;
  /** Takes what a slow call has to show meanwhile, such as the output of a set-up command. It may hold controls. */
  onProgress?: (text: string) => void;
}

/** Rejects with a `Refusal` for the user. */
export type Call = <Name extends CallName>(
  name: Name,
  args: Args<Name>,
  options?: CallOptions,
) => Promise<Result<Name>>;
