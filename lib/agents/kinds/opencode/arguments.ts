// What the user's own arguments mean to OpenCode 1 and 2, and which of them a later launch repeats.
import type { LaunchSpec } from '../../adapter';
import { type Flags, splitOperands, type Syntax, withoutFlags, wordsOf } from '../../launch/arguments';

const SYNTAX: Syntax = {
  switches: wordsOf(`
    -c -h -v --auto --continue --dangerously-skip-permissions --fork --help --mdns --mini --no-replay --print-logs --pure
    --standalone --version --wizard --yolo`),
  lists: ['--cors'],
};
// Any other first operand is the project's folder. `attach` opens the usual interface, on a server that runs already.
const WITHOUT_INTERFACE = wordsOf(`
  acp agent api auth completion db debug export github import mcp mini models pair plug plugin pr providers reload run
  serve service session stats uninstall update upgrade web`);
const FLAGS_WITHOUT_INTERFACE = /^(-h|-v|--(help|version|wizard|mini|completions(=.*)?))$/;

const CHOICE_OF_CONVERSATION: Flags = {
  '-c': 'switch',
  '--continue': 'switch',
  '--fork': 'switch',
  '-s': 'value',
  '--session': 'value',
};
// A conversation goes on with the model and the agent of its last prompt, unless it is told others.
const KEPT_BY_CONVERSATION: Flags = { '-m': 'value', '--model': 'value', '--agent': 'value' };

export function opensConversation(args: readonly string[]): boolean {
  const { options, operands } = splitOperands(args, SYNTAX);
  return !WITHOUT_INTERFACE.includes(operands[0] ?? '') && !options.some((word) => FLAGS_WITHOUT_INTERFACE.test(word));
}

/** The user's arguments, less what was meant for the first launch or has been changed since. */
export function argumentsToRepeat({ args, conversation, argumentsUsed }: LaunchSpec): string[] {
  const resumes = conversation !== null;
  return withoutFlags(args, {
    ...(resumes && CHOICE_OF_CONVERSATION),
    ...(argumentsUsed && { '--prompt': 'value' }),
    ...(argumentsUsed && resumes && KEPT_BY_CONVERSATION),
  });
}
