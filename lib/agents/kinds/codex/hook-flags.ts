import { sha256 } from '../../../system/crypto';
import { HOOK_TIMEOUT_SECONDS } from '../../launch/layer';
import { anyFields } from '../../transcript/lenient';
import { HOOK_EVENTS, QUESTION_TOOL } from './hooks';

/** TOML on one line, as a flag needs it. */
export function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([key, field]) => `${JSON.stringify(key)}=${inlineToml(field)}`).join(',')}}`;
}

/** Codex runs a hook only if it knows this hash, which is that of its definition as compact JSON with sorted keys. */
function hashOf(eventName: string, command: string, matcher: string | undefined): string {
  const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: 'command' }];
  const definition = JSON.stringify({ event_name: eventName, hooks, matcher });
  return `sha256:${sha256(definition)}`;
}

/**
 * Flags that add the hooks for this launch alone. Trusting ours by hash leaves every other hook for the user to review.
 * Of two flags for one key the last counts, so ours repeat the hooks in the user's own flags, and come after them.
 */
export function hookFlags(command: string, usersSettings: Record<string, unknown>[]): string[] {
  const theirs = anyFields.parse(Object.assign({}, ...usersSettings.map(({ hooks }) => hooks)));
  const state = anyFields.parse(theirs.state);
  const definitions = HOOK_EVENTS.map((event) => {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    const matcher = event === 'PreToolUse' ? QUESTION_TOOL : undefined;
    const groups = [theirs[event] ?? []].flat();
    state[`/<session-flags>/config.toml:${name}:${groups.length}:0`] = { trusted_hash: hashOf(name, command, matcher) };
    const ours = { matcher, hooks: [{ type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS }] };
    return `hooks.${event}=${inlineToml([...groups, ours])}`;
  });
  return [...definitions, `hooks.state=${inlineToml(state)}`].flatMap((setting) => ['-c', setting]);
}
