import { join } from 'node:path';
import * as z from 'zod/mini';
import type { LaunchSpec } from '../../adapter';
import { HOOK_TIMEOUT_SECONDS, hookCommands, writeLayerFile } from '../../launch/layer';
import { anyAmount, anyText, lenient } from '../../transcript/lenient';

/**
 * Hooks say which record to follow and when to look, and carry nsq's note. The record has a line for a hook only if
 * somebody has subscribed to it. An ordinary tool call waits for one: `permissionRequest`.
 */
const HOOK_EVENTS = [
  'sessionStart',
  'sessionEnd',
  'userPromptSubmitted',
  'permissionRequest',
  'notification',
  'errorOccurred',
  'agentStop',
] as const;

export const Hook = z.object({
  event: z.enum(HOOK_EVENTS),
  data: z.object({
    sessionId: anyText,
    /** Set on most hooks of a subagent. */
    agentId: anyText,
    timestamp: anyAmount,
    cwd: anyText,
    prompt: anyText,
    errorContext: anyText,
    error: lenient(z.object({ message: anyText })),
  }),
});
export type Hook = z.infer<typeof Hook>;

/** Returns the plugin's folder. Few payloads name their event, so each is wrapped in an object that does. */
export async function writePlugin(spec: LaunchSpec): Promise<string> {
  const { prompt: post } = await hookCommands(spec);
  const hookFor = (event: string): object => ({
    type: 'command',
    bash: `{ printf '{"event":"${event}","data":'; command -p cat; printf '}'; } | ${post}`,
    timeoutSec: HOOK_TIMEOUT_SECONDS,
  });
  const hooks = Object.fromEntries(HOOK_EVENTS.map((event) => [event, [hookFor(event)]]));
  const plugin = join(spec.layer, 'plugin');
  writeLayerFile(plugin, 'plugin.json', JSON.stringify({ name: 'nsq', version: '1.0.0', hooks: 'hooks.json' }));
  writeLayerFile(plugin, 'hooks.json', JSON.stringify({ version: 1, hooks }));
  return plugin;
}

/** What the user typed. In plan mode the hook has it after Copilot's own instructions. */
export function typedPrompt(prompt: string): string {
  return prompt.startsWith('[[PLAN]]') ? prompt.replace(/^[^]*?\bMy request: /, '') : prompt;
}
