import type { CliWords } from '../config/types';
import type { Scope } from '../lifetime/scope';
import type { UserInput } from '../protocol/keys';
import type { Environment, Program } from '../protocol/program';
import type { Fact } from '../status/facts';
import type { Answer, Request, Summary } from '../status/types';
import type { Abilities } from './abilities';
import type { Reading, RecordMetering } from './metering';
import type { Entry } from './transcript/history';
import type { ConversationSummary } from './transcript/listing';

/** Where a launch's hooks go: a JSON POST with `Authorization: Bearer <secret>`. The secret never goes in argv. */
export interface HookAddress {
  url: string;
  secret: string;
}

/** How a CLI starts `nsq mcp`. */
export interface ToolServer {
  command: string;
  args: string[];
  env: Environment;
}

export interface LaunchSpec {
  /** The executable, already found, then any words that the config puts after it. */
  command: [string, ...string[]];
  /** The config's default arguments, then the user's. */
  args: string[];
  cwd: string;
  env: Environment;
  model: string | null;
  /** The first prompt. nsq types it like any other, unless the launch `carriesPrompt`. */
  prompt: string | null;
  /** The one to resume. */
  conversation: string | null;
  /** Where the CLI last kept its record of that conversation. */
  transcript: string | null;
  /** The folder that the CLI has moved to, if it has left `cwd`. */
  folder: string | null;
  /** The last that its driver told of with `mode-changed`. */
  mode?: string | null;
  /** A turn has begun since the arguments were given, so what they asked for once has been done. */
  argumentsUsed: boolean;
  /** Whether the user wants dangerous mode, with no deadline. */
  dangerous: boolean;
  /** The user switched dangerous mode off: whatever the conversation or the arguments remember of it must go. */
  dangerousRevoked: boolean;
  /** An empty, private folder for this launch's files. */
  layer: string;
  /** Starts the listener if it is not up yet. */
  listen(): Promise<HookAddress>;
  /** The last launch ended with `rejected-flags`. */
  withoutLayer: boolean;
  /** For a shell: an agent CLI ran in it when it was last ended, and is to be started again. */
  resumesGuest: boolean;
  /** For a shell: it is to read the user's profile. */
  loginShell: boolean;
  silenceMs: number;
  /** For a lead: the MCP server to add to the user's own, under the name nsq. */
  tools: ToolServer | null;
  /** What the config says of a CLI that has no adapter of its own. */
  words?: CliWords;
  /** Whether nsq may put itself in front of the CLI's status line, to learn what only that is told. */
  wrapsStatusLine: boolean;
}

/** What a driver needs of its launch, and what a host that takes over still has. */
export type DriverSpec = Omit<LaunchSpec, 'listen'>;

export interface Launch {
  program: Program;
  /** The process skips permissions by itself, whatever nsq replies: by our flag or by the user's. */
  bypassesPermissions: boolean;
  /** The first prompt is on the command line, because the user's arguments leave the CLI with no input box. */
  carriesPrompt?: boolean;
  /** Called once, just before the process starts. */
  drive(port: DriverPort): Driver;
}

/** What a driver may do. After its launch has ended, every call is ignored. */
export interface DriverPort {
  readonly scope: Scope;
  /**
   * Keeps a part's state for the next host, and returns what the last host kept under that name. `state` is asked after
   * each change, and gives anything that `structuredClone` takes. A part whose state changes its shape needs a new name.
   */
  keep<State>(name: string, state: () => State): State | undefined;
  /** Saves the kept state now, ahead of something that must not be done twice. */
  save(): void;
  /** Reduces the fact at once. */
  emit(fact: Fact): void;
  metered(reading: Reading): void;
  summary(): Summary;
  /** Null until the process has started. */
  pid(): number | null;
  /** Bytes to the program. */
  write(data: string): void;
  /** A key by its `keyName`, encoded as the program asked. It does not come back through `Driver.input`. */
  press(key: string): void;
  /** For words that the CLI gives in no other way, such as its last ones. They never decide a status. */
  screenText(): string;
  /** What stands before the cursor in its row, trimmed. Null while the cursor is hidden. */
  lineBeforeCursor(): string | null;
  lineAfterCursor(): string | null;
  /** For a CLI that places the cursor and keeps it hidden. Untrimmed, so it is empty only at the start of a row. */
  lineBeforeHiddenCursor(): string;
  /** Under `NSQ_TRACE`: adds what the driver has found out by itself, which a replay has to be told. */
  trace?(type: 'transcript' | 'seen', value: unknown): void;
  /** Whether the program leaves it to the kernel to gather its input into lines. */
  isInLineMode(): Promise<boolean>;
  /** Whether the program has asked for bracketed pastes. */
  takesPastes(): boolean;
  /** Whether nsq itself is to grant permissions now: live dangerous mode, or a deadline that has not passed. */
  grantsPermissions(): boolean;
  /** For `nsq log`. Once for each request, when it closes, those that were never shown included. */
  settled(request: Request, outcome: Settlement): void;
  /** The agent's tools have written these files, given as absolute paths. Empty if a tool ran that may have. */
  wrote(files: string[]): void;
  /** What the model is to be told with its next prompt, such as that a turn was undone. */
  note(): string | null;
  /** The CLI has been given that note. */
  noteTold(note: string): void;
}

export interface Settlement {
  outcome: 'granted' | 'always granted' | 'refused' | 'answered' | 'closed';
  /** `workspace` is a key in the sidebar or the inbox, and `stop` is any way in which nsq ends a launch. */
  by: 'pane' | 'workspace' | 'nsq answer' | 'dangerous mode' | 'cli' | 'stop';
}

/** Why the CLI should be started again at once. */
export type Relaunch = 'lost-conversation' | 'rejected-flags';

/** A prompt, and when it was typed, in ISO 8601. */
export interface Typing {
  prompt: string;
  at: string;
}

/** What became of a prompt that was typed. */
export interface Receipt {
  /** Null if the CLI has accepted it. Otherwise a sentence on what was seen instead. */
  doubt: string | null;
  /** Null once it is in the CLI's record, or a sentence on how the CLI dropped it. Pending if neither is ever seen. */
  recorded: Promise<string | null>;
}

/** Follows one launch. A method that cannot do as asked throws a `Refusal`. */
export interface Driver {
  /** The CLI takes its cursor out of its input box when it loses the focus, so it is never told of that. */
  readonly needsFocus?: true;
  /**
   * Resolves to the JSON reply. `gone` aborts if the sender hangs up first. One that `isRepeated` was cut off before it
   * had a reply, so the last host's driver may have seen it.
   */
  hook?(payload: unknown, gone: AbortSignal, isRepeated?: boolean): Promise<object> | object;
  /** The text of an OSC 7501 report, after `7501;`. */
  report?(text: string): void;
  title?(title: string): void;
  /** For each piece of output: keep it cheap. */
  output?(): void;
  /** The pane has a new size, so the program may draw itself again. */
  resized?(): void;
  /** What the user typed in the pane, or sent with `nsq keys`. */
  input?(input: UserInput): void;
  /** Called when the process ends by itself, after its last output. The session then emits `exited`. */
  exit?(code: number): Relaunch | null;
  /**
   * Called only while the summary is `ready`, for one prompt at a time. After a refusal the CLI does not have the prompt,
   * as when there is a draft and no `force` to clear it. There is no receipt from a program that cannot confirm a prompt.
   */
  submit(prompt: string, force: boolean): Promise<Receipt | void> | void;
  /** Refuses if `submit` would do so, without `force`, whatever the input box holds. */
  checkTakesPrompts?(): void;
  /** The receipt of a prompt that the last host typed. Null if that host did not get as far. */
  receiptOf?(prompt: string): Promise<Receipt> | null;
  /** Whether each is in the CLI's record of the conversation that it resumed. Null if there is none to read. */
  findPrompts?(typings: readonly Typing[]): Promise<boolean[] | null>;
  /** Called only for an open, answerable request and an answer that fits it. Sends nothing if it closes meanwhile. */
  answer?(request: Request, answer: Answer, settlement?: Settlement): Promise<void> | void;
  /** `grantsPermissions` has become true: grant those that are open. */
  grantOpen?(): Promise<void> | void;
  /** There is a new `note`. A driver that takes it in a hook needs no call. */
  noteChanged?(): void;
  /** What would be lost with the process though it is at rest, such as "a draft in its input box". */
  unsavedWork?(): string | null;
  /** False if there was nothing to interrupt. Refuses if the CLI shows that its turn goes on. */
  interrupt(): Promise<boolean> | boolean;
}

/** Enough to reach a CLI without launching it in a pane. */
export type Installation = Pick<LaunchSpec, 'command' | 'cwd' | 'env'>;

export interface Diagnosis {
  version: string | null;
  /** What is wrong with this version or the tools that its hooks need, each with its fix. */
  problems: string[];
}

/** What only an agent CLI has. One that is described in the config lacks the optional methods. */
export interface CliTraits {
  readonly can: Abilities;
  /** Variables that locate its home, saved with the agent. Never one that can hold a secret. */
  readonly homeVariables: readonly string[];
  /** Variables that it sets for its children, which a new pane must not inherit. */
  readonly markers: RegExp | null;
  /** Variables that decide whose account it uses. */
  readonly accountVariables: RegExp;
  /** What it calls itself in its reports, which is what a shell shows as its `guest`. */
  readonly appName: string;
  /** Finds the conversation's name, as its first group, in the title that the CLI gives its terminal. */
  readonly titlePattern?: RegExp;
  /** Whether these arguments open a conversation at its input box, as against a subcommand or a run for a script. */
  opensConversation(args: readonly string[]): boolean;
  /** The CLI's own command for that conversation. */
  resumeCommand?(conversation: string): string[];
  /** What its messages are headed with in a history. */
  readonly speaker: string;
  /** The conversation, from the CLI's own record. */
  entries?(installation: Installation, conversation: string, transcript: string | null): Promise<Entry[]>;
  /** The latest conversations that were begun in the installation's folder, by nsq or not. */
  conversations?(installation: Installation): Promise<ConversationSummary[]>;
  /** What starts it in plan mode: arguments, or a command that is typed before the first prompt. */
  readonly planMode?: { args: string[] } | { command: string };
  /** Null if its driver hears of all that it spends. */
  readonly metering: RecordMetering | null;
  /** Until a launch says otherwise. */
  readonly reportsCost: boolean;
  diagnose?(installation: Installation): Promise<Diagnosis>;
}

export interface Adapter {
  /** As its makers write it. */
  readonly title: string;
  /** Null for a plain command and a shell. */
  readonly cli: CliTraits | null;
  /** Whether `up` starts it again unasked. A plain command may be a deploy. */
  readonly restartsOnUp: boolean;
  /** Whether its pane closes when it exits. */
  readonly closesOnExit: boolean;
  /** Whether `wait` waits for its exit, not for the end of a turn. */
  readonly endsByExit: boolean;
  prepare(spec: LaunchSpec): Promise<Launch> | Launch;
  /** Follows a launch that an earlier host began. The port has what that host's driver kept. */
  takeOver(port: DriverPort, spec: DriverSpec, launch: Pick<Launch, 'bypassesPermissions'>): Driver;
}
