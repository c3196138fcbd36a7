// What the user's own arguments mean to Qwen Code, and which of them a later launch repeats.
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

export const SYNTAX: Syntax = {
  switches: wordsOf(`
    -c -d -h -l -s -v -y --acp --bare --chat-recording --continue --debug --experimental-lsp --fork-session --help
    --include-partial-messages --insecure --list-extensions --no-chat-recording --no-sandbox --no-telemetry
    --openai-logging --restore-ask-user-question --safe-mode --sandbox --screen-reader --telemetry
    --telemetry-log-prompts --version --yolo`),
  lists: wordsOf(`
    -e --add-dir --allowed-mcp-server-names --allowed-tools --core-tools --disabled-slash-commands --exclude-tools
    --extensions --fallback-model --include-directories`),
};

const YOLO: Flags = { '-y': 'switch', '--yolo': 'switch' };
export const BYPASS: Flags = { ...YOLO, '--approval-mode': /^yolo$/ };
export const MODEL: Flags = { '-m': 'value', '--model': 'value' };
export const NO_HOOKS: Flags = { '--bare': 'switch', '--safe-mode': 'switch' };
export const SIDE_CHANNEL: Flags = { '--json-file': 'value', '--json-fd': 'value', '--input-file': 'value' };
const MODE: Flags = { '--approval-mode': 'value' };
const FIRST_PROMPT: Flags = { '-i': 'value', '--prompt-interactive': 'value' };
const ONE_PROMPT: Flags = { '-p': 'value', '--prompt': 'value' };
const WITHOUT_INPUT_BOX: Flags = {
  ...ONE_PROMPT,
  ...Object.fromEntries(wordsOf('-h -l -v --acp --help --list-extensions --version').map((flag) => [flag, 'switch'])),
  '--input-format': /^stream-json$/,
};
const CHOICE_OF_CONVERSATION: Flags = {
  '-c': 'switch',
  '--continue': 'switch',
  '--fork-session': 'switch',
  '-r': 'value',
  '--resume': 'value',
  '--session-id': 'value',
};
// Only the user's own flag or settings may bypass permissions, and never a hook, which the agent could send.
const KEPT_MODES = wordsOf('plan default auto-edit auto');

/** An operand is a subcommand, or a prompt that it answers before it exits. */
export function opensConversation(args: readonly string[]): boolean {
  const { options, operands } = splitOperands(args, SYNTAX);
  return !hasFlag(options, WITHOUT_INPUT_BOX) && operands.length === 0;
}

/** The user's arguments, less what was meant for the first launch or has been changed since. */
export function argumentsToRepeat({ args, conversation, argumentsUsed, mode }: LaunchSpec): string[] {
  const resumes = conversation !== null;
  const own = withoutFlags(args, resumes ? CHOICE_OF_CONVERSATION : {});
  if (!argumentsUsed) return own;
  const options = withoutFlags(splitOperands(own, SYNTAX).options, { ...FIRST_PROMPT, ...ONE_PROMPT });
  const repeated = withoutFlags(options, resumes ? { '--worktree': 'value' } : {});
  if (!mode || !KEPT_MODES.includes(mode)) return repeated;
  return [...withoutFlags(repeated, { ...YOLO, ...MODE }), `--approval-mode=${mode}`];
}

/** For after dangerous mode has been switched off. The user's settings may be what bypassed permissions. */
export function withoutBypass(args: string[]): string[] {
  const asking = withoutFlags(args, BYPASS);
  return hasFlag(asking, MODE) ? asking : withFlags(asking, ['--approval-mode=default']);
}
