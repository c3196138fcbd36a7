interface Question {
  ask: string;
  options: string[];
  multiple?: boolean;
}

/** What the scripted model does for one request, in words that hold for every CLI. */
export type Action =
  /** `pauseMs` goes between words. With `endless` the text repeats until the CLI hangs up. */
  | { say: string; pauseMs?: number; endless?: boolean }
  /** A shell command that needs permission. With `unasked`, one that Codex may run in its sandbox. */
  | { run: string; unasked?: boolean; background?: boolean }
  | { write: string; content: string }
  | { read: string }
  | (Question & { andThen?: Question })
  /** Needs the CLI to be in its plan mode. */
  | { plan: string }
  /** Starts a subagent with this prompt. */
  | { delegate: string }
  /** Any other tool, by the CLI's own name for it. */
  | { tool: string; input: object }
  /** An HTTP error, for this request and for each retry of it. */
  | { fail: number; retryAfterMs?: number }
  /** The account's limit is reached, and resets so long after the first request that it turns down. */
  | { limitedForMs: number };

/** What one response is billed for. `input` leaves out cached tokens. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** Several actions go in one message. `after` holds the whole response back, first token included. */
export type Step = (Action | { all: Action[] }) & { after?: Promise<unknown>; tokens?: Partial<Tokens> };

export type Speech = Extract<Action, { say: string }>;

export interface ToolCall {
  name: string;
  /** A string goes to a tool that takes free text. */
  input: object | string;
}

export type Send = (event: object) => void;

/** One model API, and the tools of the CLI that speaks it. */
export interface Dialect<Body> {
  /** The texts that came from the user, oldest first. */
  prompts(body: Body): string[];
  /** The answer to a request that is no step of a script, such as one for a title. */
  aside(body: Body): Speech | ToolCall | null;
  translate(action: Action, body: Body): Speech | ToolCall;
  /** Whether its usage tells of tokens that were written to the cache. */
  readonly writesCache: boolean;
  stream(parts: (AsyncIterable<string> | ToolCall)[], body: Body, send: Send, tokens: Tokens): Promise<void>;
  /** What the message of an error ends with, for a CLI that goes by that and not by a header. */
  advice?(status: number, retryAfterMs?: number): string;
  /** The answer to a request that wants no stream. */
  whole?(text: string, body: Body, tokens: Tokens): object;
}

let serial = 0;

export function uniqueId(prefix: string): string {
  return `${prefix}_${Date.now().toString(36)}${++serial}`;
}

export function textsOf(content: string | { text?: string; encrypted_content?: string }[] | null = []): string[] {
  return typeof content === 'string'
    ? [content]
    : (content ?? []).map((part) => part.text ?? part.encrypted_content ?? '');
}

/** Each question, in the fields that all the CLIs share, with whatever more one of them needs. */
export function questionsOf(
  action: Question & { andThen?: Question },
  more: (multiple: boolean, index: number) => object,
): object[] {
  return [action, action.andThen].filter(Boolean).map(({ ask, options, multiple = false }, index) => ({
    question: ask,
    header: `Choice ${index + 1}`,
    options: options.map((label) => ({ label, description: `Go with ${label}` })),
    ...more(multiple, index),
  }));
}

export function unsupported(action: Action): never {
  throw new Error(`This CLI has no tool for ${JSON.stringify(action)}`);
}
