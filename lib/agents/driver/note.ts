import type { DriverPort } from '../adapter';

/** The reply to a hook. That of a prompt carries the note, which the model then reads beside the prompt. */
export function replyWithNote(port: DriverPort, hook: { hook_event_name: string; agent_id?: string }): object {
  const note = hook.hook_event_name === 'UserPromptSubmit' && hook.agent_id === undefined ? port.note() : null;
  if (note === null) return {};
  port.noteTold(note);
  return { hookSpecificOutput: { hookEventName: hook.hook_event_name, additionalContext: note } };
}
