import * as z from 'zod/mini';
import { messageOf, Refusal } from '../../../errors/refusal';
import type { Installation } from '../../adapter';
import { type Entry, formatHistory } from '../../transcript/history';
import { parseJson } from '../../transcript/json-lines';
import { anyFields, anyText, lenient, listOf } from '../../transcript/lenient';
import { outputOf } from '../../launch/output-of';

const parts = listOf(
  z.object({
    type: anyText,
    text: anyText,
    tool: anyText,
    name: anyText,
    synthetic: lenient(z.boolean()),
    state: lenient(z.object({ input: anyFields })),
  }),
);

/** OpenCode 1 has `info` and `parts`. OpenCode 2 has `type`, and `text` or `content`. */
const Message = z.object({
  info: lenient(z.object({ role: anyText })),
  parts,
  type: anyText,
  text: anyText,
  content: parts,
});
const Export = z.object({ messages: listOf(Message) });

function entriesOf(message: z.infer<typeof Message>): Entry[] {
  if (message.type === 'user') return [{ from: 'user', text: message.text ?? '' }];
  const from = message.info?.role === 'user' ? 'user' : 'agent';
  return [...message.parts, ...message.content].flatMap(
    ({ type, text = '', tool, name, state, synthetic }): Entry[] => {
      if (type === 'tool') return [{ from: 'tool', text: `${tool ?? name} ${JSON.stringify(state?.input)}` }];
      return type === 'text' && !synthetic ? [{ from, text }] : [];
    },
  );
}

/** OpenCode keeps conversations in a database, so it is asked for one. */
export async function exportHistory(installation: Installation, exportArgs: string[]): Promise<string> {
  const output = await outputOf(installation, exportArgs).catch((error: unknown) => {
    throw new Refusal('no-transcript', `OpenCode could not export the conversation: ${messageOf(error)}`);
  });
  const exported = Export.safeParse(parseJson(output)).data;
  if (!exported)
    throw new Refusal('no-transcript', `Could not read what this printed: opencode ${exportArgs.join(' ')}`);
  return formatHistory(exported.messages.flatMap(entriesOf), 'OpenCode');
}
