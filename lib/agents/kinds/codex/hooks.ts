import * as z from 'zod/mini';
import { HOOK_TIMEOUT_SECONDS } from '../../launch/layer';
import { anyText, listOf } from '../../transcript/lenient';

export const QUESTION_TOOL = 'request_user_input';

/** Each blocks Codex while it runs, so an ordinary tool call has only one: the one after it. */
const HOOK_EVENTS = [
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

/**
 * Flags that add the hooks for this launch alone. Codex runs a hook only if it knows its hash, which is that of its
 * definition as compact JSON with sorted keys. Trusting ours by hash leaves every other hook for the user to review.
 */
export function hookFlags(command: string): string[] {
  const { createHash } = process.getBuiltinModule('node:crypto');
  const handler = `{type="command",command=${JSON.stringify(command)},timeout=${HOOK_TIMEOUT_SECONDS}}`;
  const hooks = HOOK_EVENTS.map((event) => {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    const matcher = event === 'PreToolUse' ? QUESTION_TOOL : undefined;
    const handlers = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: 'command' }];
    const hash = createHash('sha256')
      .update(JSON.stringify({ event_name: name, hooks: handlers, matcher }))
      .digest('hex');
    return {
      definition: `hooks.${event}=[{${matcher ? `matcher="${matcher}",` : ''}hooks=[${handler}]}]`,
      trust: `"/<session-flags>/config.toml:${name}:0:0"={trusted_hash="sha256:${hash}"}`,
    };
  });
  const state = `hooks.state={${hooks.map(({ trust }) => trust).join(',')}}`;
  return [...hooks.map(({ definition }) => definition), state].flatMap((setting) => ['-c', setting]);
}
