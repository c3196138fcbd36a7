// Which approval policy and sandbox a launch of Codex gets. It is never given more than the user has set.
import * as z from 'zod/mini';
import type { LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, valuesOf, withFlags, withoutFlags } from '../../launch/arguments';
import { latestIn } from '../../transcript/latest';
import { lenient, listOf } from '../../transcript/lenient';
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

/** A flag would undo it if the user has since narrowed the conversation's permissions in Codex itself. */
async function narrowedAsLast(args: string[], { transcript }: LaunchSpec): Promise<string[]> {
  if (!hasFlag(args, { ...BYPASS, ...SANDBOX, ...NEVER_ASKS })) return args;
  const last = await latestIn(transcript, '"permission_profile"', (line) => AppliedLine.safeParse(line).data?.payload);
  const files = last?.permission_profile.file_system;
  if (files?.type !== 'restricted') return args;
  const asking = last?.approval_policy === 'never' ? args : withoutFlags(args, NEVER_ASKS);
  const writes = files.entries.some(({ access }) => access === 'write');
  if (writes && !hasFlag(asking, BYPASS)) return asking;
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
export async function withPermissions(args: string[], spec: LaunchSpec): Promise<string[]> {
  if (spec.dangerous) return withFlags(withoutFlags(args, { ...BYPASS, ...APPROVAL, ...SANDBOX }), [BYPASS_FLAG]);
  const own = spec.dangerousRevoked ? await withoutBypass(args, spec) : args;
  return spec.argumentsUsed ? narrowedAsLast(own, spec) : own;
}
