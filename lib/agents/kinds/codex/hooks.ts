import * as z from 'zod/mini';
import { anyText, listOf } from '../../transcript/lenient';

export const QUESTION_TOOL = 'request_user_input';

/** Each blocks Codex while it runs, so an ordinary tool call has only one: the one after it. */
export const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'SubagentStart',
  'SubagentStop',
  'Stop',
  'Interrupt',
] as const;

const Question = z.object({ question: z.string(), options: listOf(z.object({ label: z.string() })) });

export const Hook = z.object({
  hook_event_name: z.enum(HOOK_EVENTS),
  session_id: anyText,
  transcript_path: anyText,
  cwd: anyText,
  turn_id: anyText,
  /** Set on the hooks of a subagent. */
  agent_id: anyText,
  source: anyText,
  prompt: anyText,
  permission_mode: anyText,
  tool_name: anyText,
  tool_input: z.catch(z.looseObject({ command: anyText, questions: z.optional(listOf(Question)) }), {}),
  last_assistant_message: anyText,
});
export type Hook = z.infer<typeof Hook>;
