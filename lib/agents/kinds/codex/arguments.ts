// What the user's own arguments mean to Codex, and which of them a later launch repeats.
import type { LaunchSpec } from '../../adapter';
import { type Flags, splitOperands, type Syntax, withoutFlags, wordsOf } from '../../launch/arguments';

export const SYNTAX: Syntax = {
  switches: wordsOf(`
    -h -V --all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust
    --full-auto --help --include-non-interactive --last --no-alt-screen --no-daemon --oss --search --strict-config
    --version --worktree --yolo`),
  lists: ['-i', '--image'],
};
const RUNS_A_PROMPT = ['exec', 'e', 'review'];
const CHOOSES_CONVERSATION = ['resume', 'fork'];
const OTHER_SUBCOMMANDS = wordsOf(`
  agents app app-server apply archive cloud completion debug delete doctor exec-server features help login logout mcp
  mcp-server migrate-nfs-db migrate-rollouts plugin queue remote-control sandbox unarchive update`);
// With the last two, its turns run on a server that cannot be given hooks.
const WITHOUT_OWN_CONVERSATION = /^(-h|-V|--help|--version|--cloud|--remote(=.*)?)$/;

export const FOLDER: Flags = { '-C': 'value', '--cd': 'value' };
export const MODEL: Flags = { '-m': 'value', '--model': 'value' };
export const CONFIG: Flags = { '-c': 'value', '--config': 'value' };
const OF_THE_CHOICE: Flags = { '--last': 'switch', '--all': 'switch', '--include-non-interactive': 'switch' };
const ONE_TIME: Flags = { '-i': 'values', '--image': 'values', '--worktree': 'switch' };
// A conversation keeps the model and the effort that it last had, unless it is told others.
const KEPT_BY_CONVERSATION: Flags = {
  ...MODEL,
  '-c': /^model(_reasoning_effort)?\s*=/,
  '--config': /^model(_reasoning_effort)?\s*=/,
};

export function runsPromptAndExits(args: readonly string[]): boolean {
  return RUNS_A_PROMPT.includes(splitOperands(args, SYNTAX).operands[0] ?? '');
}

export function opensConversation(args: readonly string[]): boolean {
  const { options, operands } = splitOperands(args, SYNTAX);
  if ([...RUNS_A_PROMPT, ...OTHER_SUBCOMMANDS].includes(operands[0] ?? '')) return false;
  return !options.some((word) => WITHOUT_OWN_CONVERSATION.test(word));
}

/** How many of the operands are a subcommand and the conversation that it names. The rest is the prompt. */
function wordsBeforePrompt(options: string[], [first = '']: string[]): number {
  if (CHOOSES_CONVERSATION.includes(first)) return options.includes('--last') ? 1 : 2;
  return [...RUNS_A_PROMPT, ...OTHER_SUBCOMMANDS].includes(first) ? 1 : 0;
}

/**
 * The user's arguments, less what was meant for the first launch or has been changed since. On a resume, a prompt among
 * them that has yet to run comes apart, since it has to follow the conversation's id.
 */
export function argumentsToRepeat(spec: LaunchSpec): { args: string[]; prompts: string[] } {
  const { conversation, argumentsUsed } = spec;
  if (conversation === null && !argumentsUsed) return { args: spec.args, prompts: [] };
  const { options, operands } = splitOperands(spec.args, SYNTAX);
  const beforePrompt = operands.slice(0, wordsBeforePrompt(options, operands));
  if (conversation === null) return { args: [...beforePrompt, ...withoutFlags(options, ONE_TIME)], prompts: [] };
  const subcommand = beforePrompt.filter((word) => RUNS_A_PROMPT.includes(word));
  const used = { ...ONE_TIME, ...KEPT_BY_CONVERSATION, ...(spec.folder !== null && FOLDER) };
  return {
    args: [...subcommand, ...withoutFlags(options, { ...OF_THE_CHOICE, ...(argumentsUsed && used) })],
    prompts: argumentsUsed ? [] : operands.slice(beforePrompt.length),
  };
}
