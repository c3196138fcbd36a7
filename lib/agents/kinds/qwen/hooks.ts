import * as z from 'zod/mini';
import { anyAmount, anyFields, anyText, listOf } from '../../transcript/lenient';

export const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PermissionRequest',
  'Notification',
  // It comes after the grant, and is the only sure sign of one for a subagent.
  'PreToolUse',
  'PostToolBatch',
  'SubagentStop',
  'Stop',
  'StopFailure',
] as const;

const Call = z.object({ tool_name: anyText, tool_input: anyFields, tool_call_id: anyText });
export type Call = z.infer<typeof Call>;

export const Hook = z.object({
  ...Call.shape,
  hook_event_name: z.enum(HOOK_EVENTS),
  session_id: anyText,
  transcript_path: anyText,
  cwd: anyText,
  timestamp: anyText,
  prompt_id: anyText,
  /** Set on the hooks of a subagent. */
  agent_id: anyText,
  source: anyText,
  permission_mode: anyText,
  /** Empty when the results of tools go to the model. */
  prompt: anyText,
  submitted_prompt: anyText,
  notification_type: anyText,
  tool_calls: listOf(z.object({ ...Call.shape, status: anyText })),
  last_assistant_message: anyText,
  error: anyText,
  error_details: anyText,
  context_limit: anyAmount,
  crons: listOf(z.unknown()),
  background_tasks: listOf(z.object({ id: anyText, status: anyText })),
});
export type Hook = z.infer<typeof Hook>;

/** When Qwen Code made a hook or a line of its record. NaN if it does not say, which is neither before nor after. */
export function timeOf({ timestamp }: { timestamp?: string }): number {
  return Date.parse(timestamp ?? '');
}
