// What the user's own arguments mean to Copilot CLI, and which of them a later launch repeats.
import type { LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, splitOperands, type Syntax, withoutFlags, wordsOf } from '../../launch/arguments';

const SYNTAX: Syntax = {
  switches: wordsOf(`
    -h -s -v --acp --allow-all --allow-all-mcp-server-instructions --allow-all-paths --allow-all-tools --allow-all-urls
    --assisted-approval --autopilot --banner --continue --disable-builtin-mcps --disable-client-telemetry
    --disallow-temp-dir --enable-all-github-mcp-tools --enable-memory --experimental --fleet --help --no-ask-user
    --no-auto-update --no-bash-env --no-color --no-custom-instructions --no-eager-powershell-resolution
    --no-experimental --no-mouse --no-remote --no-remote-export --plain-diff --plan --remote --remote-export
    --screen-reader --share-gist --silent --trust-folder --version --yolo`),
  lists: wordsOf(
    '--allow-tool --allow-url --available-tools --deny-tool --deny-url --excluded-tools --secret-env-vars',
  ),
};
const SUBCOMMANDS = wordsOf(`
  app completion config help init instruction login lsp mcp memories plugin sandbox sessions skill update version workflow`);

const each = (takes: Flags[string], names: string): Flags =>
  Object.fromEntries(wordsOf(names).map((name) => [name, takes]));

/** `--yolo` would be saved in the conversation, and outlive the launch. These are not. */
export const ALLOW_EVERYTHING = wordsOf('--allow-all-tools --allow-all-paths --allow-all-urls');
export const BYPASS = each('switch', '--yolo --allow-all --allow-all-tools');
export const ANY_ALLOWANCE: Flags = { ...BYPASS, ...each('switch', ALLOW_EVERYTHING.join(' ')) };
export const MODEL = each('value', '--model');
const CHOICE_OF_CONVERSATION: Flags = {
  ...each('switch', '--continue'),
  ...each('value', '-r --resume --session-id --connect'),
};
const WITHOUT_INPUT_BOX: Flags = {
  ...each('switch', '-h --help -v --version --acp --server --headless'),
  ...each('value', '-p --prompt --environment-host'),
};
const FIRST_PROMPT: Flags = { ...each('value', '-i --interactive'), ...each('switch', '--fleet') };
// A conversation keeps its name, its folder and its mode.
const WORKTREE = each('value', '-w --worktree');
const OF_A_NEW_CONVERSATION: Flags = { ...WORKTREE, ...each('value', '-n --name') };
const MODE: Flags = { ...each('switch', '--plan --autopilot'), ...each('value', '--mode') };

export function opensConversation(args: readonly string[]): boolean {
  const [subcommand = ''] = splitOperands(args, SYNTAX).operands;
  return !SUBCOMMANDS.includes(subcommand) && !hasFlag(args, WITHOUT_INPUT_BOX);
}

/** Whether `--session-id` can be added to these. */
export function takesNewId(args: readonly string[]): boolean {
  return opensConversation(args) && !hasFlag(args, { ...CHOICE_OF_CONVERSATION, ...WORKTREE });
}

/** The user's arguments, less what was meant for the first launch or has been changed since. */
export function argumentsToRepeat({ args, conversation, argumentsUsed }: LaunchSpec): string[] {
  const resumes = conversation !== null;
  return withoutFlags(args, {
    ...(resumes && { ...CHOICE_OF_CONVERSATION, ...OF_A_NEW_CONVERSATION }),
    ...(argumentsUsed && FIRST_PROMPT),
    ...(resumes && argumentsUsed && MODE),
  });
}
