import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { type Entry, readHistory } from '../../transcript/history';
import { anyFields, anyText, lenient, listOf } from '../../transcript/lenient';
import { callKey } from './permission';

const Block = z.object({
  type: anyText,
  text: anyText,
  id: anyText,
  name: anyText,
  input: anyFields,
  tool_use_id: anyText,
});
type Block = z.infer<typeof Block>;

const Line = z.object({
  type: z.string(),
  promptId: anyText,
  isMeta: lenient(z.boolean()),
  operation: anyText,
  toolUseId: anyText,
  toolDenialKind: anyText,
  message: lenient(z.object({ content: z.union([z.string(), listOf(Block)]) })),
});
type Line = z.infer<typeof Line>;

/** What the transcript tells and hooks do not. */
export type TranscriptEvent =
  | { type: 'call-made'; id: string; key: string }
  | { type: 'call-started' | 'call-refused'; id: string }
  | { type: 'interrupted'; promptId: string | undefined }
  | { type: 'queued-prompt-started' | 'queued-prompt-left' };

function blocksOf({ message }: Line): Block[] {
  const content = message?.content ?? [];
  return typeof content === 'string' ? [Block.parse({ type: 'text', text: content })] : content;
}

function eventsOfBlock(line: Line, { type, id, name, input, text, tool_use_id }: Block): TranscriptEvent[] {
  if (type === 'tool_use' && id) return [{ type: 'call-made', id, key: callKey(name, input) }];
  if (tool_use_id) return [{ type: line.toolDenialKind ? 'call-refused' : 'call-started', id: tool_use_id }];
  return text?.startsWith('[Request interrupted by user') ? [{ type: 'interrupted', promptId: line.promptId }] : [];
}

export function eventsOfLine(json: unknown): TranscriptEvent[] {
  const line = Line.safeParse(json).data;
  if (!line) return [];
  if (line.type === 'call-started' && line.toolUseId) return [{ type: 'call-started', id: line.toolUseId }];
  if (line.type === 'queue-operation' && line.operation !== 'enqueue') {
    return [{ type: line.operation === 'dequeue' ? 'queued-prompt-started' : 'queued-prompt-left' }];
  }
  return blocksOf(line).flatMap((block) => eventsOfBlock(line, block));
}

function entriesOf(json: unknown): Entry[] {
  const line = Line.safeParse(json).data;
  if (!line || line.isMeta || (line.type !== 'user' && line.type !== 'assistant')) return [];
  return blocksOf(line).map(({ type, text = '', name, input }) =>
    type === 'tool_use'
      ? { from: 'tool', text: callKey(name, input) }
      : { from: line.type === 'user' ? 'user' : 'agent', text },
  );
}

export function history({ env }: Installation, conversation: string, transcript: string | null): Promise<string> {
  const folder = join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), '.claude'), 'projects');
  return readHistory({ folder, conversation, transcript }, entriesOf, 'Claude');
}
