export type Status = 'working' | 'needs-you' | 'finished' | 'idle' | 'failed' | 'exited' | 'stopped';

export interface Question {
  text: string;
  options: string[];
  multiple: boolean;
}

/** What an agent is blocked on. Its texts are the CLI's own, and are made plain where they are shown. */
export interface Request {
  /** Never used twice, across launches too. A request whose text changes is a new request. */
  id: string;
  kind: 'permission' | 'question' | 'plan';
  /** One line: "Claude wants to run: npm test". */
  text: string;
  /** All of it: the whole command, the edit as a diff, the plan. */
  body: string;
  format: 'text' | 'diff';
  /** The body is not all that would be approved. */
  truncated: boolean;
  questions: Question[];
  /** What `yes` changes beyond this request, such as the mode after a plan. */
  yesEffect: string | null;
  /** The rule that `always` saves, or null where the CLI offers none. */
  alwaysEffect: string | null;
  /** False where only the pane can answer: a trust dialog, a request known from a report alone. */
  answerable: boolean;
  /** ISO 8601. */
  since: string;
}

/** The reply to one question: options counted from 1, or free text. */
export type Reply = { options: number[] } | { text: string };

export type Answer =
  | { type: 'yes' }
  | { type: 'always' }
  | { type: 'no'; feedback?: string }
  /** One reply for each of the request's questions. */
  | { type: 'replies'; replies: Reply[] };

/** `cut-off` means that the process ended, or was ended, in the middle of the turn. */
export type TurnOutcome = 'finished' | 'failed' | 'interrupted' | 'cut-off';

/** One piece of an agent's work: from a prompt until it rests again, its subagents included. */
export interface Turn {
  /** From 1, through all the agent's launches. */
  readonly number: number;
  /** What tells of it: an agent CLI, a program's reports in a shell, or the output and silence of a plain command. */
  readonly source: 'cli' | 'reports' | 'output';
  /** Null if nsq was not told. */
  readonly prompt: string | null;
  /** ISO 8601. */
  readonly began: string;
  /** Null, like the outcome, while it is under way. */
  readonly ended: string | null;
  readonly outcome: TurnOutcome | null;
  /** The final message, as the CLI reported it. */
  readonly message: string | null;
}

/** What the facts of one launch come to. */
export interface Summary {
  status: Exclude<Status, 'stopped'>;
  detail: string | null;
  /** Oldest first. Empty unless the status is `needs-you`. */
  requests: Request[];
  /** The program has sent a hook or a report, or is of a kind that sends none. */
  heard: boolean;
  /** A prompt may be typed now: the input box is up, and no dialog is open or only provisionally answered. */
  ready: boolean;
  /** A prompt was sent, or given at launch, and its turn has not begun. */
  turnExpected: boolean;
  /** The agent's own turn is under way, as against work in the background or a prompt in its queue. */
  turnRunning: boolean;
  /** The CLI has said that it skips permissions, whatever flags it was given. */
  bypassing: boolean;
  /** A standing limit of this launch, such as "hooks are off". */
  notice: string | null;
  /** The program that sends reports from a shell pane. */
  guest: string | null;
  /** Set once there is a conversation that can be resumed. */
  conversation: string | null;
  /** Where the CLI keeps its record of that conversation. */
  transcript: string | null;
  /** The final message of the last turn, as the CLI reported it. */
  lastMessage: string | null;
  exitCode: number | null;
}
