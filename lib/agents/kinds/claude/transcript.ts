import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { type Entry, readEntries } from '../../transcript/history';
import { anyFields, anyText, lenient, listOf } from '../../transcript/lenient';
import { configFolderOf } from './keys';
import { callKey } from './permission';

const Block = z.object({
  type: anyText,
  text: anyText,
  id: anyText,
  name: anyText,
  input: anyFields,
  tool_use_id: anyText,
  content: lenient(z.union([z.string(), listOf(z.object({ text: anyText }))])),
});
type Block = z.infer<typeof Block>;

const Line = z.object({
  type: z.string(),
  promptId: anyText,
  isMeta: lenient(z.boolean()),
  subtype: anyText,
  timestamp: anyText,
  content: anyText,
  operation: anyText,
  attachment: lenient(z.object({ type: anyText, prompt: lenient(z.union([z.string(), listOf(Block)])) })),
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
  | { type: 'queued-prompt-started' | 'queued-prompt-left' | 'turn-sent-back' | 'stop-hooks-ran' | 'turn-over' }
  | { type: 'prompt-recorded'; text: string; promptId: string | undefined }
  | { type: 'prompt-queued' | 'command-unknown' | 'stopped-by-hook'; text: string }
  | { type: 'prompt-blocked'; text: string; reason: string };

const BLOCKED = /^UserPromptSubmit operation blocked by hook:\s*(?:\[.*?\]: )?(.*?)(?:Original prompt: (.*))?$/s;

/** A prompt that joins a running turn is written down as an attachment. */
const isJoinedPrompt = ({ attachment }: Line): boolean => attachment?.type === 'queued_command';
const isFromUser = (line: Line): boolean => (line.type === 'user' && !line.isMeta) || isJoinedPrompt(line);

function blocksOf(line: Line): Block[] {
  const content = (isJoinedPrompt(line) ? line.attachment?.prompt : line.message?.content) ?? [];
  return typeof content === 'string' ? [Block.parse({ type: 'text', text: content })] : content;
}

function eventsOfBlock(line: Line, { type, id, name, input, text, tool_use_id }: Block): TranscriptEvent[] {
  if (type === 'tool_use' && id) return [{ type: 'call-made', id, key: callKey(name, input) }];
  if (tool_use_id) return [{ type: line.toolDenialKind ? 'call-refused' : 'call-started', id: tool_use_id }];
  if (text === undefined) return [];
  if (text.startsWith('[Request interrupted by user')) return [{ type: 'interrupted', promptId: line.promptId }];
  if (line.isMeta && text.startsWith('Stop hook feedback')) return [{ type: 'turn-sent-back' }];
  return isFromUser(line) ? [{ type: 'prompt-recorded', text, promptId: line.promptId }] : [];
}

function eventsOfSystem({ subtype, content = '' }: Line): TranscriptEvent[] {
  if (subtype === 'stop_hook_summary') return [{ type: 'stop-hooks-ran' }];
  if (subtype === 'turn_duration') return [{ type: 'turn-over' }];
  if (content.startsWith('Unknown command')) return [{ type: 'command-unknown', text: content }];
  if (content.startsWith('Operation stopped by hook')) return [{ type: 'stopped-by-hook', text: content }];
  const [, reason, text = ''] = BLOCKED.exec(content) ?? [];
  return reason === undefined ? [] : [{ type: 'prompt-blocked', text, reason: reason.trim() }];
}

export function eventsOfLine(json: unknown): TranscriptEvent[] {
  const line = Line.safeParse(json).data;
  if (!line) return [];
  if (line.type === 'call-started' && line.toolUseId) return [{ type: 'call-started', id: line.toolUseId }];
  if (line.type === 'system') return eventsOfSystem(line);
  if (line.type === 'queue-operation') {
    if (line.operation === 'enqueue') return [{ type: 'prompt-queued', text: line.content ?? '' }];
    return [{ type: line.operation === 'dequeue' ? 'queued-prompt-started' : 'queued-prompt-left' }];
  }
  return blocksOf(line).flatMap((block) => eventsOfBlock(line, block));
}

function entryOf(line: Line, { type, text = '', name, input, content = [] }: Block): Entry {
  const atMs = Date.parse(line.timestamp ?? '');
  if (type === 'tool_use') return { from: 'tool', text: callKey(name, input), atMs };
  if (type !== 'tool_result') return { from: isFromUser(line) ? 'user' : 'agent', text, atMs };
  const output = typeof content === 'string' ? content : content.map((part) => part.text).join('\n');
  return { from: 'output', text: output, atMs };
}

export function entriesOf(json: unknown): Entry[] {
  const line = Line.safeParse(json).data;
  if (!line || line.isMeta || (!isFromUser(line) && line.type !== 'assistant')) return [];
  return blocksOf(line).map((block) => entryOf(line, block));
}

export function readTranscript(
  { env }: Installation,
  conversation: string,
  transcript: string | null,
): Promise<Entry[]> {
  return readEntries({ folder: join(configFolderOf(env), 'projects'), conversation, transcript }, entriesOf);
}

/** A line of `history.jsonl`, which has all that is submitted in any Claude Code, commands included. */
export const Submitted = z.object({ display: z.string(), sessionId: anyText });
