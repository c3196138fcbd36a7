// Copilot's record of a conversation, events.jsonl: its lines, and the history in them.
import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { type Entry, readEntries } from '../../transcript/history';
import { readJsonLines } from '../../transcript/json-lines';
import { anyFields, anyText, lenient, listOf } from '../../transcript/lenient';
import { conversationsFolder, recordOf } from './home';
import { withPastes } from './pastes';

const anyFlag = lenient(z.boolean());

/** What a permission dialog shows. */
const Prompt = z.looseObject({
  kind: anyText,
  fullCommandText: anyText,
  commandIdentifiers: listOf(z.string()),
  fileName: anyText,
  diff: anyText,
  accessKind: anyText,
  paths: listOf(z.string()),
  path: anyText,
  url: anyText,
  serverName: anyText,
  toolName: anyText,
  args: z.optional(z.unknown()),
  canOfferSessionApproval: anyFlag,
  managedApprovalRequired: anyFlag,
  requestSandboxBypass: anyFlag,
});
export type PermissionPrompt = z.infer<typeof Prompt>;

const Event = z.object({
  type: z.string(),
  timestamp: anyText,
  /** Set on the lines of a subagent. */
  agentId: anyText,
  data: z.object({
    content: anyText,
    message: anyText,
    source: anyText,
    context: lenient(z.object({ cwd: anyText })),
    cwd: anyText,
    newModel: anyText,
    allowAllPermissions: anyFlag,
    hookType: anyText,
    input: lenient(z.object({ notificationType: anyText })),
    output: lenient(z.object({ decision: anyText, reason: anyText })),
    requestId: anyText,
    resolvedByHook: anyFlag,
    promptRequest: lenient(Prompt),
    toolRequests: listOf(z.unknown()),
    toolCallId: anyText,
    toolName: anyText,
    arguments: z.optional(z.unknown()),
    success: anyFlag,
    result: lenient(z.object({ kind: anyText, content: anyText })),
    error: lenient(z.object({ message: anyText })),
    executionMode: anyText,
  }),
});
export type Event = z.infer<typeof Event>;

export function eventOf(line: unknown): Event | undefined {
  return Event.safeParse(line).data;
}

function callText({ toolName = 'a tool', arguments: given }: Event['data']): string {
  const { command, path, pattern, url, description } = anyFields.parse(given);
  const subject = [command, pattern, path, url, description].find((value) => typeof value === 'string');
  return subject === undefined ? toolName : `${toolName} ${subject}`;
}

function entryOf({ type, data }: Event): Entry | null {
  if (type === 'user.message') return { from: 'user', text: data.content ?? '' };
  if (type === 'assistant.message') return data.content ? { from: 'agent', text: data.content } : null;
  if (type === 'tool.execution_start' || type === 'tool.user_requested') return { from: 'tool', text: callText(data) };
  if (type !== 'tool.execution_complete') return null;
  return { from: 'output', text: data.result?.content ?? data.error?.message ?? '' };
}

export function entriesOf(line: unknown): Entry[] {
  const event = eventOf(line);
  const entry = event && event.agentId === undefined ? entryOf(event) : null;
  return entry ? [{ ...entry, atMs: Date.parse(event?.timestamp ?? '') }] : [];
}

export async function readEvents(
  from: Installation,
  conversation: string,
  transcript: string | null,
): Promise<Entry[]> {
  const path = transcript ?? recordOf(from, conversation);
  const entries = await readEntries({ folder: conversationsFolder(from), conversation, transcript: path }, entriesOf);
  for (const entry of entries) if (entry.from === 'user') entry.text = await withPastes(entry.text, path);
  return entries;
}

/** The last line of that type that is no subagent's. Undefined if there is none, or the record cannot be read. */
export async function lastEvent(path: string, type: string): Promise<Event | undefined> {
  let last: Event | undefined;
  try {
    for await (const line of readJsonLines(path)) {
      const event = (line as Partial<Event> | undefined)?.type === type ? eventOf(line) : undefined;
      if (event && event.agentId === undefined) last = event;
    }
  } catch {
    return undefined;
  }
  return last;
}
