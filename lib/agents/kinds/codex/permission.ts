import { resolve } from 'node:path';
import type { Answer, Request } from '../../../status/types';
import type { DialogKey } from '../../driver/key-answers';
import type { Chord } from '../../driver/key-bindings';
import { permissionRequest, questionRequest, type RequestContent } from '../../driver/request-text';
import { type Hook, QUESTION_TOOL } from './hooks';
import type { ApprovalKeys } from './keys';

const PATCH_TOOL = 'apply_patch';
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export const GRANT = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };

function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(PATCHED_FILE)].map(([, file = '']) => file);
}

export function describe({ tool_name: tool = 'a tool', tool_input: input }: Hook): RequestContent {
  const { command, questions = [] } = input;
  if (tool === QUESTION_TOOL) {
    return questionRequest(
      questions.map(({ question, options }) => ({
        text: question,
        options: options.map(({ label }) => label),
        multiple: false,
      })),
    );
  }
  if (tool === 'Bash' && command) {
    const alwaysEffect = 'allow commands that start like this one, for good, in rules/default.rules';
    return permissionRequest(`Codex wants to run: ${command}`, command, { alwaysEffect });
  }
  if (tool === PATCH_TOOL && command) {
    const extras = { alwaysEffect: 'allow edits to these files for this session', format: 'diff' as const };
    return permissionRequest(`Codex wants to edit: ${patchedFiles(command).join(', ')}`, command, extras);
  }
  // The dialogs of other tools have other keys.
  return permissionRequest(`Codex wants to use ${tool}`, JSON.stringify(input, null, 2), { answerable: false });
}

/** Null for a tool that only reads. Empty for one that may have written anything. */
export function filesWritten({ tool_name: tool, tool_input: { command = '' }, cwd = '/' }: Hook): string[] | null {
  if (tool === PATCH_TOOL) return patchedFiles(command).map((file) => resolve(cwd, file));
  return tool === 'Bash' || tool?.startsWith('mcp__') ? [] : null;
}

/** What a request and the end of its tool call have in common. The request does not carry the call's id. */
export function callKey({ agent_id, tool_name, tool_input }: Hook): string {
  return JSON.stringify([agent_id, tool_name, tool_input.command]);
}

/** What to press, or to paste, in the dialog of that request. */
export function keysFor(
  { kind, format, questions }: Request,
  answer: Answer,
  approval: ApprovalKeys,
  submit: Chord = ['Enter'],
): DialogKey[] {
  switch (answer.type) {
    case 'yes':
      return kind === 'plan' ? ['1'] : (approval.approve[0] ?? ['1']);
    case 'always':
      return approval[format === 'diff' ? 'approve_for_session' : 'approve_for_prefix'][0] ?? ['2'];
    case 'no':
      return kind === 'permission' ? (approval.decline[0] ?? ['C-c']) : ['Escape'];
    case 'replies':
      return answer.replies.flatMap((reply, index) => {
        if ('options' in reply) return [String(reply.options[0])];
        // The row after the options is "None of the above", and Tab opens its notes.
        return [...(questions[index]?.options ?? []).map(() => 'Down'), 'Tab', { paste: reply.text }, ...submit];
      });
  }
}

/** What a key does in the dialog of that request. Enter takes the row that is highlighted, which is mostly a yes. */
export function meaningOf(
  key: string,
  { kind, questions }: Request,
  approval: ApprovalKeys,
): 'accepts' | 'refuses' | null {
  if (key === 'Escape' || key === 'C-c') return 'refuses';
  if (kind === 'question') {
    const chooses = key === 'Enter' || (Number(key) >= 1 && Number(key) <= (questions[0]?.options.length ?? 0));
    return chooses && questions.length === 1 ? 'accepts' : null;
  }
  const isBound = (...chords: Chord[]): boolean =>
    kind === 'permission' && chords.some((chord) => chord.at(-1) === key);
  if (key === '3' || isBound(...approval.decline)) return 'refuses';
  const grants = isBound(...approval.approve, ...approval.approve_for_prefix, ...approval.approve_for_session);
  return grants || ['1', '2', 'Enter'].includes(key) ? 'accepts' : null;
}
