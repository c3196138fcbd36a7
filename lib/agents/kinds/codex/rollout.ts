import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import type { FileLane } from '../../files/file-lane';
import { readPart } from '../../files/regular-files';
import { type Entry, readEntries } from '../../transcript/history';
import { anyText, lenient, listOf } from '../../transcript/lenient';
import { homeOf } from './settings';

// The kind of conversation comes before the instructions, which are most of the first line.
export const HEAD_BYTES = 8192;

const Line = z.object({
  type: z.string(),
  timestamp: anyText,
  payload: z.object({
    type: anyText,
    turn_id: anyText,
    approvals_reviewer: anyText,
    error: lenient(z.object({ message: anyText })),
    item: lenient(
      z.object({
        type: z.string(),
        text: anyText,
        content: listOf(z.object({ text: anyText })),
        command: listOf(z.string()),
        aggregated_output: anyText,
        server: anyText,
        tool: anyText,
        result: lenient(z.object({ content: listOf(z.object({ text: anyText })) })),
        changes: lenient(z.record(z.string(), z.unknown())),
      }),
    ),
  }),
});

/** What the rollout, which is Codex's record of a conversation, tells and hooks do not. */
export type RolloutEvent =
  | { type: 'reviewer'; automatic: boolean }
  | { type: 'plan' | 'prompt'; text: string }
  | { type: 'started' }
  | { type: 'ended'; turn: string | undefined; error: string | null };

export function rolloutEventOf(json: unknown): RolloutEvent | null {
  const line = Line.safeParse(json).data;
  if (!line) return null;
  const { type, turn_id: turn, error, item, approvals_reviewer: reviewer = 'user' } = line.payload;
  if (line.type === 'turn_context') return { type: 'reviewer', automatic: reviewer !== 'user' };
  if (type === 'task_started') return { type: 'started' };
  if (type === 'task_complete' || type === 'turn_aborted')
    return { type: 'ended', turn, error: error ? (error.message ?? 'It gave no reason.') : null };
  if (type !== 'item_completed') return null;
  if (item?.type === 'UserMessage') return { type: 'prompt', text: item.content.map((part) => part.text).join('') };
  return item?.type === 'Plan' ? { type: 'plan', text: item.text ?? '' } : null;
}

/** `/side` and `/fork` look alike in a hook. Only the head of the rollout tells which it was. */
export async function isSideChat(files: FileLane, path: string): Promise<boolean> {
  const head = await files.run(path, () => readPart(path, 0, HEAD_BYTES));
  // A conversation with no record could not be resumed either.
  if (!head || head.size === 0) return true;
  return head.bytes.includes('"thread_source":"tui_side_chat"');
}

type Item = NonNullable<z.infer<typeof Line>['payload']['item']>;

function toolEntries(call: string, output = ''): Entry[] {
  return [
    { from: 'tool', text: call },
    { from: 'output', text: output },
  ];
}

function entriesOfItem(item: Item): Entry[] {
  const { type, content, command, changes = {}, text = content.map((part) => part.text).join('') } = item;
  if (type === 'UserMessage') return [{ from: 'user', text }];
  if (type === 'AgentMessage' || type === 'Plan') return [{ from: 'agent', text }];
  if (type === 'CommandExecution') return toolEntries(`run ${command.at(-1)}`, item.aggregated_output);
  if (type === 'McpToolCall')
    return toolEntries(`${item.server} ${item.tool}`, item.result?.content.map((part) => part.text).join('\n'));
  return type === 'FileChange' ? [{ from: 'tool', text: `edit ${Object.keys(changes).join(', ')}` }] : [];
}

export function entriesOf(json: unknown): Entry[] {
  const { payload, timestamp = '' } = Line.safeParse(json).data ?? {};
  if (payload?.type !== 'item_completed' || !payload.item) return [];
  return entriesOfItem(payload.item).map((entry) => ({ ...entry, atMs: Date.parse(timestamp) }));
}

export function readRollout({ env }: Installation, conversation: string, transcript: string | null): Promise<Entry[]> {
  return readEntries({ folder: join(homeOf(env), 'sessions'), conversation, transcript }, entriesOf);
}
