import * as z from 'zod/mini';
import { anyAmount, anyFields, anyText, lenient, listOf } from '../../transcript/lenient';

const flag = lenient(z.boolean());
const texts = listOf(z.string());
const options = listOf(z.object({ label: z.string(), value: anyText }));
const inboxItem = z.object({
  payload: lenient(z.object({ text: anyText })),
  time: lenient(z.object({ created: z.number() })),
});
const cache = lenient(z.object({ read: anyAmount, write: anyAmount }));
const billed = {
  cost: anyAmount,
  tokens: lenient(z.object({ input: anyAmount, output: anyAmount, reasoning: anyAmount, cache })),
};

/** The fields that nsq reads from any event of OpenCode 1 or 2. */
const Data = z.object({
  id: anyText,
  sessionID: anyText,
  parentID: anyText,
  requestID: anyText,
  reply: anyText,
  text: anyText,
  file: anyText,
  tool: anyText,
  input: anyFields,
  info: lenient(
    z.object({
      id: anyText,
      sessionID: anyText,
      parentID: anyText,
      role: anyText,
      summary: flag,
      error: lenient(z.object({ name: anyText })),
      ...billed,
    }),
  ),
  item: lenient(inboxItem),
  inbox: listOf(inboxItem),
  part: lenient(z.object({ text: anyText })),
  status: lenient(z.object({ type: anyText, attempt: anyAmount, message: anyText })),
  error: lenient(
    z.object({
      name: anyText,
      message: anyText,
      status: anyAmount,
      data: lenient(z.object({ message: anyText, statusCode: anyAmount, responseHeaders: anyFields })),
    }),
  ),
  attempt: anyAmount,
  ...billed,
  // What the plugin knows of a model.
  provider: anyText,
  size: anyAmount,
  isPriced: flag,
  // A permission, as OpenCode 1 and then as OpenCode 2 has it.
  permission: anyText,
  patterns: texts,
  always: texts,
  action: anyText,
  resources: texts,
  save: texts,
  source: lenient(z.object({ id: anyText })),
  metadata: lenient(z.object({ command: anyText, diff: anyText, files: listOf(z.object({ patch: anyText })) })),
  // A question, likewise.
  questions: listOf(z.object({ question: z.string(), header: anyText, multiple: flag, options })),
  form: lenient(
    z.object({
      id: z.string(),
      sessionID: z.string(),
      fields: listOf(z.object({ key: z.string(), type: anyText, title: anyText, description: anyText, options })),
    }),
  ),
});
export type EventData = z.infer<typeof Data>;

/** One post of the plugin. */
export const Post = z.object({
  pid: z.number(),
  awaitsCommands: flag,
  events: listOf(lenient(z.object({ type: z.string(), data: Data }))),
});
