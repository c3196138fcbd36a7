// What the user's own arguments mean to Claude Code, and which of them a later launch repeats.
import * as z from 'zod/mini';
import type { LaunchSpec } from '../../adapter';
import {
  type Flags,
  hasFlag,
  splitOperands,
  type Syntax,
  withFlags,
  withoutFlags,
  wordsOf,
} from '../../launch/arguments';
import { latestIn } from '../../transcript/latest';

export const SYNTAX: Syntax = {
  switches: wordsOf(`
    -c -h -p -v --allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --background --bare --bg
    --brief --chrome --continue --dangerously-skip-permissions --desktop --disable-slash-commands
    --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --help --ide --include-hook-events
    --include-partial-messages --no-chrome --no-session-persistence --print --replay-user-messages --restricted
    --safe-mode --strict-mcp-config --tmux --verbose --version`),
  lists: wordsOf(`
    --add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config --tools`),
};
const SUBCOMMANDS = wordsOf(`
  accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp plugin plugins purge
  remote-control respawn rm setup-token stop ultrareview update upgrade`);

export const BYPASS: Flags = {
  '--dangerously-skip-permissions': 'switch',
  '--permission-mode': /^bypassPermissions$/,
};
export const PRINT: Flags = { '-p': 'switch', '--print': 'switch' };
const WITHOUT_INPUT_BOX = wordsOf('-h -v --help --version --bg --background --desktop --tmux');
const MODE: Flags = { '--permission-mode': 'value' };
const CHOICE_OF_CONVERSATION: Flags = {
  '-c': 'switch',
  '--continue': 'switch',
  '--fork-session': 'switch',
  '--from-pr': 'value',
  '-r': 'value',
  '--resume': 'value',
  '--session-id': 'value',
  '--teleport': 'value',
};
// A resumed conversation goes back to its worktree, and keeps its name.
const ONE_TIME: Flags = { '-w': 'value', '--worktree': 'value', '--file': 'values', '-n': 'value', '--name': 'value' };

const ModeLine = z.object({ permissionMode: z.string().check(z.regex(/^\w+$/)) });

export function opensConversation(args: readonly string[]): boolean {
  const { options, operands } = splitOperands(args, SYNTAX);
  if (SUBCOMMANDS.includes(operands[0] ?? '') || hasFlag(options, PRINT)) return false;
  return !options.some((word) => WITHOUT_INPUT_BOX.includes(word));
}

/**
 * A flag would undo the mode that the user has switched to. With no flag, Claude Code restores every mode but the
 * ordinary one, for which it takes the user's settings, and those may allow more.
 */
async function withLastMode(args: string[], { transcript }: LaunchSpec): Promise<string[]> {
  const mode = await latestIn(transcript, '"permissionMode"', (line) => ModeLine.safeParse(line).data?.permissionMode);
  // Only the user's own flag or settings may bypass permissions, and never a file that the agent could write.
  if (mode === null || mode === 'bypassPermissions') return args;
  const canStillBypass = hasFlag(args, BYPASS) ? ['--allow-dangerously-skip-permissions'] : [];
  return [...withoutFlags(args, { ...BYPASS, ...MODE }), ...canStillBypass, `--permission-mode=${mode}`];
}

/** The user's arguments, less what was meant for the first launch or has been changed since. */
export async function argumentsToRepeat(spec: LaunchSpec): Promise<string[]> {
  const resumes = spec.conversation !== null;
  const args = withoutFlags(spec.args, resumes ? CHOICE_OF_CONVERSATION : {});
  if (!spec.argumentsUsed) return args;
  const { options } = splitOperands(args, SYNTAX);
  return resumes ? withLastMode(withoutFlags(options, ONE_TIME), spec) : options;
}

/** For after dangerous mode has been switched off. The user's settings may be what bypassed permissions. */
export function withoutBypass(args: string[]): string[] {
  const asking = withoutFlags(args, BYPASS);
  return hasFlag(asking, MODE) ? asking : withFlags(asking, ['--permission-mode=default']);
}
