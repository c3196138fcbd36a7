import * as z from 'zod/mini';
import { anyAmount, anyFields, anyText, lenient, listOf } from '../../transcript/lenient';

/** Each blocks Claude Code while it runs, so a tool call has only one: the one after it. */
export const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStop',
  'Stop',
  'StopFailure',
] as const;

/** These go in a file of their own, since an older version drops a whole file for one event that it does not know. */
export const NEWER_HOOK_EVENTS = ['PostModelSwitch'] as const;

export const Hook = z.object({
  hook_event_name: z.enum([...HOOK_EVENTS, ...NEWER_HOOK_EVENTS]),
  session_id: anyText,
  transcript_path: anyText,
  cwd: anyText,
  prompt_id: anyText,
  /** Set on the hooks of a subagent. */
  agent_id: anyText,
  source: anyText,
  permission_mode: anyText,
  prompt: anyText,
  tool_name: anyText,
  tool_use_id: anyText,
  tool_input: anyFields,
  permission_suggestions: listOf(z.unknown()),
  last_assistant_message: anyText,
  error: anyText,
  /** As the user named it, such as "sonnet[1m]". */
  requested_model: anyText,
  to_model: anyText,
  context_window: lenient(z.object({ context_window_size: anyAmount })),
  session_crons: listOf(z.unknown()),
  background_tasks: listOf(z.object({ id: anyText, type: anyText, status: anyText })),
});
export type Hook = z.infer<typeof Hook>;
