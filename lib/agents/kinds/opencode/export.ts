import * as z from 'zod/mini';
import { messageOf, Refusal } from '../../../errors/refusal';
import type { Installation } from '../../adapter';
import type { Entry } from '../../transcript/history';
import { parseJson } from '../../transcript/json-lines';
import { anyFields, anyText, lenient, listOf } from '../../transcript/lenient';
import { outputOf } from '../../launch/output-of';
import { isOlder, versionOf } from '../../launch/version';

const parts = listOf(
  z.object({
    type: anyText,
    text: anyText,
    tool: anyText,
    name: anyText,
    synthetic: lenient(z.boolean()),
    state: lenient(z.object({ input: anyFields, output: anyText, content: listOf(z.object({ text: anyText })) })),
  }),
);

const time = lenient(z.object({ created: z.number() }));

/** OpenCode 1 has `info` and `parts`. OpenCode 2 has `type`, and `text` or `content`. */
const Message = z.object({
  info: lenient(z.object({ role: anyText, time })),
  time,
  parts,
  type: anyText,
  text: anyText,
  content: parts,
});
const Export = z.object({ messages: listOf(Message) });

function entriesOf(message: z.infer<typeof Message>): Entry[] {
  const atMs = (message.time ?? message.info?.time)?.created;
  if (message.type === 'user') return [{ from: 'user', text: message.text ?? '', atMs }];
  const from = message.info?.role === 'user' ? 'user' : 'agent';
  return [...message.parts, ...message.content].flatMap(
    ({ type, text = '', tool, name, state, synthetic }): Entry[] => {
      if (type !== 'tool') return type === 'text' && !synthetic ? [{ from, text, atMs }] : [];
      const output = state?.output ?? state?.content.map((part) => part.text).join('\n') ?? '';
      return [
        { from: 'tool', text: `${tool ?? name} ${JSON.stringify(state?.input)}`, atMs },
        { from: 'output', text: output, atMs },
      ];
    },
  );
}

export async function isOpenCode2(installation: Installation): Promise<boolean> {
  const version = await versionOf(installation);
  return version !== null && !isOlder(version, '2.0.0');
}

/** OpenCode keeps conversations in a database, so it is asked for one. */
export async function exportEntries(installation: Installation, conversation: string): Promise<Entry[]> {
  const words = (await isOpenCode2(installation)) ? ['session', 'export', '--standalone'] : ['export'];
  const exportArgs = [...words, conversation];
  const output = await outputOf(installation, exportArgs).catch((error: unknown) => {
    throw new Refusal('no-transcript', `OpenCode could not export the conversation: ${messageOf(error)}`);
  });
  const exported = Export.safeParse(parseJson(output)).data;
  if (!exported)
    throw new Refusal('no-transcript', `Could not read what this printed: opencode ${exportArgs.join(' ')}`);
  return exported.messages.flatMap(entriesOf);
}
