// Gemini CLI's record of a conversation. A message is written again whenever it changes, and the last line for its id counts.
import * as z from 'zod/mini';
import type { Entry } from '../../transcript/history';
import { anyAmount, anyFields, anyText, lenient, listOf } from '../../transcript/lenient';

const Content = lenient(z.union([z.string(), listOf(z.object({ text: anyText }))]));

const Call = z.object({
  id: z.string(),
  name: z.string(),
  displayName: anyText,
  args: anyFields,
  status: anyText,
  timestamp: anyText,
});
export type Call = z.infer<typeof Call>;

const Result = listOf(z.object({ functionResponse: lenient(z.object({ id: anyText, response: anyFields })) }));
const Tokens = z.object({
  input: anyAmount,
  output: anyAmount,
  cached: anyAmount,
  thoughts: anyAmount,
  tool: anyAmount,
});

export const Message = z.object({
  id: z.string(),
  type: z.string(),
  timestamp: anyText,
  content: Content,
  /** What was typed, where the model got more: the files that it names, or what a command stands for. */
  displayContent: Content,
  toolCalls: listOf(z.extend(Call, { result: Result })),
  tokens: lenient(Tokens),
  model: anyText,
});
export type Message = z.infer<typeof Message>;

/** The first line. */
export const Head = z.object({ sessionId: z.string(), startTime: z.string(), kind: anyText });

/** It has `sessionId` when the CLI has loaded the conversation, as on a resume. */
export const Update = z.object({ $set: z.object({ sessionId: anyText, lastUpdated: anyText, summary: anyText }) });

const LEFT_PLAN_MODE = 'User has manually exited Plan Mode';
/** What the user ran in its shell mode. */
export const SHELL_MODE_NOTE = 'I ran the following shell command';
// It gives the model these in the user's name.
const OWN_NOTES = [
  ...['<session_context>', '<hook_context>', '<state_snapshot>', '[System: ', LEFT_PLAN_MODE, SHELL_MODE_NOTE],
  ...["Here is the user's editor context", "Here is a summary of changes in the user's editor context"],
];

export function textOf({ content = '', displayContent = content }: Message): string {
  return typeof displayContent === 'string' ? displayContent : displayContent.map(({ text = '' }) => text).join('');
}

/** Null for any other message, such as the results of tools. */
export function promptOf(message: Message): string | null {
  const text = message.type === 'user' ? textOf(message) : '';
  return text === '' || OWN_NOTES.some((note) => text.startsWith(note)) ? null : text;
}

/** As against a filler or a copy, which the CLI writes in the model's name. */
export function isResponse({ type, content, tokens }: Message): boolean {
  return type === 'gemini' && (typeof content === 'string' || tokens !== undefined);
}

/** Its calls that have not ended: they wait for approval, or run. */
export function openCalls({ toolCalls }: Message): Call[] {
  return toolCalls.filter(({ status }) => status === 'scheduled');
}

/**
 * Gives the messages of a record, less the copies of old prompts that a compression writes. A prompt that is new is
 * followed at once by an update of the time, and a copy by the next copy.
 */
export class Messages {
  /** The prompt on the last line. */
  held: Message | null = null;

  take(line: unknown): Message | null {
    const { held } = this;
    this.held = null;
    const message = Message.safeParse(line).data;
    if (!message) return Update.safeParse(line).data?.$set.lastUpdated === undefined ? null : held;
    if (message.type !== 'user') return message;
    this.held = message;
    return null;
  }
}

function entriesOfCall({ id, name, args, result }: Message['toolCalls'][number]): Entry[] {
  const subject = [args.command, args.file_path, args.pattern, args.prompt].find((each) => typeof each === 'string');
  const responses = result.flatMap(({ functionResponse: part }) => (part?.id === id ? [part.response] : []));
  const output = responses.flatMap(({ output, error }) => [output, error]).filter((each) => typeof each === 'string');
  // It wraps what a command has printed, for the model.
  const text = output.join('\n').replace(/^<untrusted_context>\n(?:Output: )?|\n<\/untrusted_context>$/g, '');
  return [
    { from: 'tool', text: `${name} ${subject ?? ''}` },
    { from: 'output', text },
  ];
}

export function entriesOf(message: Message): Entry[] {
  const atMs = Date.parse(message.timestamp ?? '');
  const prompt = promptOf(message);
  if (prompt !== null) return [{ from: 'user', text: prompt, atMs }];
  if (!isResponse(message)) return [];
  const entries: Entry[] = [{ from: 'agent', text: textOf(message) }, ...message.toolCalls.flatMap(entriesOfCall)];
  return entries.map((entry) => ({ ...entry, atMs }));
}

/** The mode that the message leaves the CLI in. Null if it does not tell. */
export function modeAfter(message: Message): 'plan' | 'default' | null {
  const text = textOf(message);
  if (message.type === 'info' && text === 'Switched to Plan Mode.') return 'plan';
  if (message.type === 'user' && text.startsWith(LEFT_PLAN_MODE)) return 'default';
  for (const { name, status, result } of message.toolCalls) {
    if (name === 'enter_plan_mode' && status === 'success') return 'plan';
    if (name === 'exit_plan_mode' && JSON.stringify(result ?? '').includes('"output":"Plan approved.'))
      return 'default';
  }
  return null;
}
