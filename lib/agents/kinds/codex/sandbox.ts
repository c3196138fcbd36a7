// Which approval policy and sandbox a launch of Codex gets. It is never given more than the user has set.
import * as z from 'zod/mini';
import type { LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, valuesOf, withFlags, withoutFlags } from '../../launch/arguments';
import { latestIn } from '../../transcript/latest';
import { lenient, listOf } from '../../transcript/lenient';
import { opensConversation } from './arguments';
import { settingsWithoutBypass } from './settings';

const BYPASS_FLAG = '--dangerously-bypass-approvals-and-sandbox';
const UNSANDBOXED = /^danger-full-access$/;
export const BYPASS: Flags = {
  [BYPASS_FLAG]: 'switch',
  '--yolo': 'switch',
  '-s': UNSANDBOXED,
  '--sandbox': UNSANDBOXED,
};
const NEVER_ASKS: Flags = { '-a': /^never$/, '--ask-for-approval': /^never$/ };
const APPROVAL: Flags = { '-a': 'value', '--ask-for-approval': 'value', '--approve-for-me': 'switch' };
const SANDBOX_MODE: Flags = { '-s': 'value', '--sandbox': 'value' };
const SANDBOX: Flags = { ...SANDBOX_MODE, '--approve-for-me': 'switch' };
const PROFILE: Flags = { '-p': 'value', '--profile': 'value' };
const SANDBOX_SETTING = /^sandbox_mode\s*=\s*["']?(read-only|workspace-write|danger-full-access)["']?\s*$/;
const NEVER_ASKS_SETTING = /^approval_policy\s*=\s*["']?never["']?\s*$/;

const Applied = z.object({
  approval_policy: z.unknown(),
  permission_profile: z.object({
    file_system: lenient(z.object({ type: z.string(), entries: listOf(z.object({ access: z.string() })) })),
  }),
});
const AppliedLine = z.object({
  payload: z.union([
    Applied,
    z.pipe(
      z.object({ thread_settings: Applied }),
      z.transform(({ thread_settings }) => thread_settings),
    ),
  ]),
});

/** `-c` can say what the two flags say, and undoes a later choice just as they do. This leaves one way to say it. */
function settingsAsFlags(args: string[]): string[] {
  const matching = (setting: RegExp): Flags => ({ '-c': setting, '--config': setting });
  const sandbox = SANDBOX_SETTING.exec(valuesOf(args, matching(SANDBOX_SETTING)).at(-1) ?? '')?.[1];
  const neverAsks = hasFlag(args, matching(NEVER_ASKS_SETTING));
  const others = withoutFlags(withoutFlags(args, matching(SANDBOX_SETTING)), matching(NEVER_ASKS_SETTING));
  const bypasses = hasFlag(args, { [BYPASS_FLAG]: 'switch', '--yolo': 'switch' });
  return withFlags(others, [
    ...(sandbox && !bypasses && !hasFlag(args, SANDBOX) ? ['-s', sandbox] : []),
    ...(neverAsks && !bypasses && !hasFlag(args, APPROVAL) ? ['-a', 'never'] : []),
  ]);
}

/** A flag would undo it if the user has since narrowed the conversation's permissions in Codex itself. */
async function narrowedAsLast(args: string[], { transcript }: LaunchSpec): Promise<string[]> {
  if (!hasFlag(args, { ...BYPASS, ...SANDBOX, ...NEVER_ASKS, ...PROFILE })) return args;
  const last = await latestIn(transcript, '"permission_profile"', (line) => AppliedLine.safeParse(line).data?.payload);
  const files = last?.permission_profile.file_system;
  if (files?.type !== 'restricted') return args;
  const asking = last?.approval_policy === 'never' ? args : withoutFlags(args, NEVER_ASKS);
  const writes = files.entries.some(({ access }) => access === 'write');
  const mayLiftSandbox = hasFlag(asking, BYPASS) || (hasFlag(asking, PROFILE) && !hasFlag(asking, SANDBOX));
  if (writes && !mayLiftSandbox) return asking;
  if (valuesOf(asking, SANDBOX_MODE).at(-1) === 'read-only') return asking;
  return withFlags(withoutFlags(asking, { ...BYPASS, ...SANDBOX }), ['-s', writes ? 'workspace-write' : 'read-only']);
}

/** A conversation remembers that it bypassed approvals, until it is told something else. */
async function withoutBypass(args: string[], spec: LaunchSpec): Promise<string[]> {
  const asking = withoutFlags(args, { ...BYPASS, ...NEVER_ASKS });
  const { approval, sandbox } = await settingsWithoutBypass(spec, asking);
  return withFlags(asking, [
    ...(hasFlag(asking, APPROVAL) ? [] : ['-a', approval]),
    ...(hasFlag(asking, SANDBOX) ? [] : ['-s', sandbox]),
  ]);
}

/** The user's arguments, with dangerous mode as it should be. Codex refuses flags that contradict each other. */
export async function withPermissions(given: string[], spec: LaunchSpec): Promise<string[]> {
  const args = opensConversation(given) ? settingsAsFlags(given) : given;
  if (spec.dangerous) return withFlags(withoutFlags(args, { ...BYPASS, ...APPROVAL, ...SANDBOX }), [BYPASS_FLAG]);
  const own = spec.dangerousRevoked ? await withoutBypass(args, spec) : args;
  return spec.argumentsUsed ? narrowedAsLast(own, spec) : own;
}
