import { resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Answer, Request } from '../../../status/types';
import { anyText, lenient, listOf } from '../../transcript/lenient';
import {
  permissionRequest,
  planRequest,
  questionRequest,
  replacementDiff,
  replyTexts,
  type RequestContent,
} from '../../driver/request-text';
import type { Hook } from './hooks';

const EDITORS = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);
const PLACES: Record<string, string> = {
  session: 'for this session',
  localSettings: 'in .claude/settings.local.json',
  projectSettings: 'in .claude/settings.json',
  userSettings: 'in your user settings',
};

const ToolInput = z.object({
  command: anyText,
  file_path: anyText,
  notebook_path: anyText,
  url: anyText,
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

const Suggestion = z.object({
  destination: anyText,
  behavior: anyText,
  mode: anyText,
  rules: listOf(z.object({ toolName: z.string(), ruleContent: anyText })),
  directories: listOf(z.string()),
});

function effectOf(suggestion: unknown): string {
  const {
    destination = '',
    behavior,
    mode,
    rules = [],
    directories = [],
  } = Suggestion.safeParse(suggestion).data ?? {};
  const effects = [
    ...rules.map((rule) => `${behavior ?? 'allow'} ${rule.toolName}${rule.ruleContent ? `(${rule.ruleContent})` : ''}`),
    ...directories.map((folder) => `allow access to ${folder}`),
    ...(mode ? [`switch to ${mode} mode`] : []),
  ];
  return effects.length > 0
    ? `${effects.join(', ')} ${PLACES[destination] ?? destination}`
    : JSON.stringify(suggestion);
}

/** For a command, Claude Code also suggests accepting all edits, which the "always" of its own dialog does not do. */
function alwaysRules({ tool_name, permission_suggestions: suggestions }: Hook): unknown[] {
  return suggestions.filter((each) => tool_name !== 'Bash' || Suggestion.safeParse(each).data?.mode === undefined);
}

export function describe(hook: Hook): RequestContent {
  const { tool_name: tool = 'a tool', tool_input } = hook;
  const input = ToolInput.parse(tool_input);
  if (tool === 'ExitPlanMode') return planRequest(input.plan ?? '', 'leave plan mode, and still ask before each edit');
  if (tool === 'AskUserQuestion') {
    return questionRequest(
      input.questions.map(({ question, options, multiSelect = false }) => ({
        text: question,
        options: options.map(({ label }) => label),
        multiple: multiSelect,
      })),
    );
  }
  const alwaysEffect = alwaysRules(hook).map(effectOf).join('; ') || null;
  const { command, file_path: file, url } = input;
  const written = input.content ?? input.new_string;
  if (tool === 'Bash' && command)
    return permissionRequest(`Claude wants to run: ${command}`, command, { alwaysEffect });
  if (EDITORS.has(tool) && file && written !== undefined) {
    const heading = `--- ${file}\n+++ ${file}${input.replace_all ? ' (every occurrence)' : ''}`;
    const diff = `${heading}\n${replacementDiff(input.old_string ?? '', written)}`;
    const verb = tool === 'Write' ? 'write' : 'edit';
    return permissionRequest(`Claude wants to ${verb}: ${file}`, diff, { alwaysEffect, format: 'diff' });
  }
  const subject = file ?? url;
  const text = `Claude wants to ${tool === 'Read' ? 'read' : `use ${tool}`}${subject ? `: ${subject}` : ''}`;
  return permissionRequest(text, JSON.stringify(tool_input, null, 2), { alwaysEffect });
}

function decisionFor(answer: Answer, hook: Hook, { kind, questions }: Pick<Request, 'kind' | 'questions'>): object {
  switch (answer.type) {
    case 'no':
      // With nothing to tell the model, a refusal ends the turn, as it does in the dialog.
      if (answer.feedback) return { behavior: 'deny', message: answer.feedback };
      return { behavior: 'deny', message: 'The user refused this.', interrupt: true };
    case 'replies': {
      const texts = replyTexts(questions, answer.replies);
      const answers = Object.fromEntries(questions.map(({ text }, index) => [text, texts[index]?.join(', ')]));
      return { behavior: 'allow', updatedInput: { ...hook.tool_input, answers } };
    }
    case 'always':
      return { behavior: 'allow', updatedPermissions: alwaysRules(hook) };
    case 'yes': {
      if (kind !== 'plan') return { behavior: 'allow' };
      // Left to itself, Claude Code would accept all edits from here on.
      const updatedPermissions = [{ type: 'setMode', mode: 'default', destination: 'session' }];
      return { behavior: 'allow', updatedInput: hook.tool_input, updatedPermissions };
    }
  }
}

/** The reply to a PermissionRequest hook. */
export function replyFor(answer: Answer, hook: Hook, request: RequestContent): object {
  return { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: decisionFor(answer, hook, request) } };
}

/** Null for a tool that only reads. Empty for one that may have written anything. */
export function filesWritten({ tool_name: tool = '', tool_input, cwd = '/' }: Hook): string[] | null {
  if (!EDITORS.has(tool)) return tool === 'Bash' || tool.startsWith('mcp__') ? [] : null;
  const { file_path, notebook_path } = ToolInput.parse(tool_input);
  const file = file_path ?? notebook_path;
  return file ? [resolve(cwd, file)] : [];
}

/** What a request and the tool call that it is for have in common. The request does not carry the call's id. */
export function callKey(tool: string | undefined, input: Record<string, unknown>): string {
  // The input of these two changes when they are answered.
  if (tool === 'ExitPlanMode' || tool === 'AskUserQuestion') return tool;
  const { command, file_path, url } = ToolInput.parse(input);
  return `${tool} ${command ?? file_path ?? url ?? JSON.stringify(input)}`;
}
