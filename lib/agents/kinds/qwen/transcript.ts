import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { type Entry, readEntries } from '../../transcript/history';
import { anyAmount, anyFields, anyText, lenient, listOf } from '../../transcript/lenient';
import { timeOf } from './hooks';
import { callKey } from './permission';
import { projectsFolder } from './settings';

const Part = z.object({
  text: anyText,
  thought: lenient(z.boolean()),
  functionCall: lenient(z.object({ name: anyText, args: anyFields })),
  functionResponse: lenient(z.object({ response: lenient(z.object({ output: anyText, error: anyText })) })),
});
type Part = z.infer<typeof Part>;

const Line = z.object({
  type: z.string(),
  subtype: anyText,
  provenance: anyText,
  timestamp: anyText,
  model: anyText,
  message: lenient(z.object({ parts: listOf(Part) })),
  toolCallResult: lenient(z.object({ resultDisplay: lenient(z.object({ output: anyText })) })),
  systemPayload: lenient(
    z.object({
      rawCommand: anyText,
      outputHistoryItems: listOf(z.object({ type: anyText })),
      uiEvent: lenient(z.object({ error_message: anyText, status_code: anyAmount, prompt_id: anyText })),
    }),
  ),
});
type Line = z.infer<typeof Line>;

/** What the transcript tells and hooks do not. */
export type TranscriptEvent =
  /** One that `joins` has gone into a running turn. */
  | { type: 'prompt'; text: string; joins: boolean }
  /** A turn that no prompt has begun, as for the result of a subagent or for a schedule. */
  | { type: 'unprompted-turn'; atMs: number }
  | { type: 'response'; text: string; callsTools: boolean; model: string | undefined }
  | { type: 'error'; text: string; status: number | undefined }
  | { type: 'model-menu' }
  | { type: 'model-chosen'; model: string };

// What a hook, or Qwen Code itself, has added to a prompt.
const ADDITIONS = /<(qwen:user-prompt-submit-context|system-reminder)>[^]*?<\/\1>\s*/g;
// The calls of subagents and of compactions have other ids.
const MAIN_PROMPT_ID = /#{8}\d+$/;
// With more words it is for one prompt only, and with a flag it is for another purpose.
const MODEL_COMMAND = /^\/model(?:\s+([^\s(-][^\s(]*)\S*)?\s*$/;

export const withoutAdditions = (prompt: string): string => prompt.replace(ADDITIONS, '');

const partsOf = ({ message }: Line): Part[] => (message?.parts ?? []).filter(({ thought }) => !thought);
const isFromUser = ({ type, provenance = 'real_user' }: Line): boolean => type === 'user' && provenance === 'real_user';

function textOf(line: Line): string {
  const texts = partsOf(line).map(({ text = '' }) => text);
  return texts.join('');
}

export function eventOfLine(json: unknown): TranscriptEvent | null {
  const line = Line.safeParse(json).data;
  if (!line) return null;
  const {
    type,
    subtype,
    model,
    systemPayload: { rawCommand = '', outputHistoryItems: output = [], uiEvent } = {},
  } = line;
  if (isFromUser(line)) return { type: 'prompt', text: textOf(line), joins: subtype === 'mid_turn_user_message' };
  if (type === 'user') return { type: 'unprompted-turn', atMs: timeOf(line) };
  if (type === 'assistant')
    return { type: 'response', text: textOf(line), callsTools: partsOf(line).some((part) => part.functionCall), model };
  const [isModelCommand, chosen] = MODEL_COMMAND.exec(rawCommand) ?? [];
  if (isModelCommand && !chosen) return { type: 'model-menu' };
  if (chosen && output[0]?.type === 'info') return { type: 'model-chosen', model: chosen };
  if (uiEvent?.error_message === undefined || !MAIN_PROMPT_ID.test(uiEvent.prompt_id ?? '')) return null;
  return { type: 'error', text: uiEvent.error_message, status: uiEvent.status_code };
}

function entryOf({ text = '', functionCall: call, functionResponse: result }: Part): Entry {
  if (call) return { from: 'tool', text: callKey({ tool_name: call.name, tool_input: call.args }) };
  return result
    ? { from: 'output', text: result.response?.output ?? result.response?.error ?? '' }
    : { from: 'agent', text };
}

export function entriesOf(json: unknown): Entry[] {
  const line = Line.safeParse(json).data;
  if (!line) return [];
  const atMs = timeOf(line);
  if (isFromUser(line)) return [{ from: 'user', text: withoutAdditions(textOf(line)), atMs }];
  if (line.type !== 'assistant' && line.type !== 'tool_result') return [];
  // What the model is told of a command repeats the command, and more.
  const printed = line.toolCallResult?.resultDisplay?.output;
  if (printed !== undefined) return [{ from: 'output', text: printed, atMs }];
  return partsOf(line).map((part) => ({ ...entryOf(part), atMs }));
}

export async function readTranscript(
  installation: Installation,
  conversation: string,
  transcript: string | null,
): Promise<Entry[]> {
  return readEntries({ folder: await projectsFolder(installation), conversation, transcript }, entriesOf);
}
