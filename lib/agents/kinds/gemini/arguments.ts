// What the user's own arguments mean to Gemini CLI, and which of them a later launch repeats.
import type { LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, splitOperands, type Syntax, withoutFlags, wordsOf } from '../../launch/arguments';

export const SYNTAX: Syntax = {
  switches: wordsOf(`
    -d -h -l -s -v -y --accept-raw-output-risk --acp --debug --experimental-acp --help --list-extensions --list-models
    --list-sessions --no-sandbox --raw-output --sandbox --screen-reader --skip-trust --version --yolo`),
  lists: [],
};
const SUBCOMMANDS = wordsOf('extension extensions gemma hook hooks mcp models skill skills');
const WITHOUT_INPUT_BOX = wordsOf(`
  -h -l -v --acp --experimental-acp --help --list-extensions --list-models --list-sessions --version`);

export const PRINT: Flags = { '-p': 'value', '--prompt': 'value' };
export const MODEL: Flags = { '-m': 'value', '--model': 'value' };
export const BYPASS: Flags = { '-y': 'switch', '--yolo': 'switch', '--approval-mode': /^yolo$/ };
export const MODE: Flags = { ...BYPASS, '--approval-mode': 'value' };
export const PLAN_MODE: Flags = { '--approval-mode': /^plan$/ };
export const PLAN_FLAG = '--approval-mode=plan';
export const RESUME: Flags = { '-r': 'value', '--resume': 'value', '--session-file': 'value' };
export const SESSION_ID: Flags = { '--session-id': 'value' };
export const WORKTREE: Flags = { '-w': 'value', '--worktree': 'value' };
const FIRST_PROMPT: Flags = { '-i': 'value', '--prompt-interactive': 'value' };

export function opensConversation(args: readonly string[]): boolean {
  const { options, operands } = splitOperands(args, SYNTAX);
  if (SUBCOMMANDS.includes(operands[0] ?? '') || hasFlag(options, { ...PRINT, '--delete-session': 'value' }))
    return false;
  return !options.some((word) => WITHOUT_INPUT_BOX.includes(word));
}

/** The CLI starts in the mode of its flags. nsq hears only of plan mode, which never allows more than those. */
function withLastMode(args: string[], mode: LaunchSpec['mode']): string[] {
  if (!mode || hasFlag(args, BYPASS)) return args;
  return mode === 'plan' ? [...withoutFlags(args, MODE), PLAN_FLAG] : withoutFlags(args, PLAN_MODE);
}

/** The user's arguments, less what was meant for the first launch or has been changed since. */
export function argumentsToRepeat(spec: LaunchSpec): string[] {
  const resumes = spec.conversation !== null;
  const args = withoutFlags(spec.args, resumes ? { ...RESUME, ...SESSION_ID } : {});
  if (!spec.argumentsUsed || !opensConversation(args)) return args;
  const options = withoutFlags(splitOperands(args, SYNTAX).options, FIRST_PROMPT);
  return withLastMode(withoutFlags(options, resumes ? WORKTREE : {}), spec.mode);
}
