import { resolve } from 'node:path';
import * as z from 'zod/mini';
import {
  permissionRequest,
  planRequest,
  questionRequest,
  replacementDiff,
  type RequestContent,
} from '../../driver/request-text';
import { anyText, lenient, listOf } from '../../transcript/lenient';
import type { Call } from './hooks';

const SHELL = 'run_shell_command';
const QUESTION = 'ask_user_question';
const PLAN = 'exit_plan_mode';
const EDITORS = new Set(['edit', 'write_file', 'notebook_edit']);
const IN_PROJECT = "in the project's .qwen/settings.json";

export const GRANT = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };

const ToolInput = z.object({
  command: anyText,
  file_path: anyText,
  notebook_path: anyText,
  url: anyText,
  description: anyText,
  content: anyText,
  old_string: anyText,
  new_string: anyText,
  replace_all: lenient(z.boolean()),
  plan: anyText,
  questions: listOf(
    z.object({
      question: z.string(),
      multiSelect: lenient(z.boolean()),
      options: listOf(z.object({ label: z.string() })),
    }),
  ),
});

export function describe({ tool_name: tool = 'a tool', tool_input }: Call): RequestContent {
  const input = ToolInput.parse(tool_input);
  if (tool === PLAN) return planRequest(input.plan ?? '', 'leave plan mode, and still ask before each edit');
  if (tool === QUESTION) {
    return questionRequest(
      input.questions.map(({ question: text, options, multiSelect: multiple = false }) => ({
        text,
        options: options.map(({ label }) => label),
        multiple,
      })),
    );
  }
  const { command, file_path: file } = input;
  if (tool === SHELL && command) {
    const alwaysEffect = `allow commands that start like this one, ${IN_PROJECT}`;
    return permissionRequest(`Qwen wants to run: ${command}`, command, { alwaysEffect });
  }
  const isEdit = EDITORS.has(tool);
  const alwaysEffect = isEdit
    ? 'allow all edits, by switching to auto-edit mode'
    : `allow calls like this one, ${IN_PROJECT}`;
  const written = input.content ?? input.new_string;
  if (isEdit && file && written !== undefined) {
    const heading = `--- ${file}\n+++ ${file}${input.replace_all ? ' (every occurrence)' : ''}`;
    const diff = `${heading}\n${replacementDiff(input.old_string ?? '', written)}`;
    const verb = tool === 'write_file' ? 'write' : 'edit';
    return permissionRequest(`Qwen wants to ${verb}: ${file}`, diff, { alwaysEffect, format: 'diff' });
  }
  const subject = file ?? input.notebook_path ?? input.url ?? command ?? input.description;
  const text = `Qwen wants to ${tool === 'read_file' ? 'read' : `use ${tool}`}${subject ? `: ${subject}` : ''}`;
  return permissionRequest(text, JSON.stringify(tool_input, null, 2), { alwaysEffect });
}

/** Null for a tool that only reads. Empty for one that may have written anything. */
export function filesWritten({ tool_name: tool = '', tool_input }: Call, cwd: string): string[] | null {
  if (!EDITORS.has(tool)) return tool === SHELL || tool.startsWith('mcp__') ? [] : null;
  const { file_path, notebook_path } = ToolInput.parse(tool_input);
  const file = file_path ?? notebook_path;
  return file ? [resolve(cwd, file)] : [];
}

/** What a request and the tool call that it is for have in common. The request's hook does not carry the call's id. */
export function callKey({ tool_name: tool = '', tool_input: input }: Call): string {
  if (tool === PLAN || tool === QUESTION) return tool;
  const { command, file_path, url } = ToolInput.parse(input);
  return `${tool} ${command ?? file_path ?? url ?? JSON.stringify(input)}`;
}
