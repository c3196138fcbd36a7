import { shellWord } from '../text/shell';
import type { Refusal } from './refusal';

type Advice = (agent: string, branch: string) => string;

/** The way out of each refusal that has another in the workspace. The names are ready to paste into a shell. */
const ADVICE = {
  'no-such-agent': () => '`nsq ls` lists them.',
  'no-agent-named': () => '`nsq ls` lists them.',
  'no-tabs': () => 'Start an agent with `nsq run`.',
  'too-many-panes': () => 'Remove one, or use another --session.',
  'no-command': () => 'Try `nsq run -- npm test`.',
  'command-not-found': () => 'A command runs through no shell: for pipes and the like, use `nsq run -- sh -c "..."`.',
  'argument-too-long': () => 'Pipe a long prompt to `nsq send AGENT -`.',
  'bad-conversation': () => '`nsq ls --json` and `nsq rm` print them.',
  'no-such-folder': () => 'Make it, or choose another with --cwd.',
  'folder-gone': (agent) => `Bring it back, then \`nsq start ${agent}\`.`,
  'not-running': (agent) => `\`nsq start ${agent}\` starts it.`,
  'not-ready': (agent) => `Look with \`nsq attach ${agent}\`.`,
  'input-not-read': () => 'Look at it with `nsq peek`.',
  'draft-in-input': () => 'Send or clear that, or pass --force to clear it.',
  'dialogs-unseen': () => 'Look at it with `nsq peek`, and send with --force.',
  'prompt-held': (agent) => `Look with \`nsq peek ${agent}\`, then use \`nsq queue ${agent} --release\` or --clear.`,
  'guest-missed': (agent) => `Look with \`nsq peek ${agent}\`. With --force, the shell gets the text.`,
  'queue-full': (agent) => `See \`nsq queue ${agent}\`.`,
  'request-open': (agent) => `Answer with \`nsq answer ${agent}\`.`,
  'request-open-in-pane': (agent) => `Answer with \`nsq attach ${agent}\`.`,
  'answer-in-pane': (agent) => `Go there with \`nsq attach ${agent}\`.`,
  'no-such-request': () => '`nsq ls` shows what is.',
  'several-requests': () => 'Choose one with --request ID:',
  'needs-replies': () => 'Give --option N or --text T for each, in order, or "no" to dismiss:',
  'not-a-question': () => 'Answer yes, always or no; `no --text T` says why.',
  'bad-deadline': () => 'For no deadline, leave --for out.',
  'no-message-yet': (agent) => `\`nsq wait ${agent}\` waits for the end of a turn.`,
  'reports-no-messages': (agent) => `\`nsq peek ${agent}\` shows its screen.`,
  'has-no-conversation': (agent) => `\`nsq peek ${agent} -n 1000\` shows its output.`,
  'removal-in-turn': (agent) => `Wait for it, interrupt it, or use \`nsq rm ${agent} --force\`.`,
  'merge-in-turn': (agent) => `\`nsq wait ${agent}\` first.`,
  'not-a-repository': () => 'Use --cwd to name one, or leave out --worktree.',
  'no-worktree': () => '`nsq run --worktree` gives an agent one.',
  'worktree-in-use': () => 'Remove that agent first, or use --force.',
  'work-would-be-lost': (agent) => `Bring it home with \`nsq merge ${agent}\`, or discard it with --force.`,
  'files-would-be-lost': () => 'Move away what you want to keep, or discard it with --force.',
  'worktree-has-processes': () => 'End them or leave the folder first, or use --force.',
  'in-trash': (agent) => `\`nsq worktrees --restore ${agent}\` brings it back.`,
  'not-in-trash': () => '`nsq worktrees` lists what it has.',
  'branch-taken': (_agent, branch) => `Choose another name; to start from it, use --base ${branch}.`,
  'merge-conflict': (agent) => `\`nsq update ${agent}\` brings the conflicts into its worktree, to be resolved there.`,
  'not-fast-forward': (agent) => `Use \`nsq update ${agent}\` first, or --squash.`,
  'foreign-commits': () => 'Use --squash to land only its own work, or --into to choose another branch.',
  'no-target': (agent) => `Choose a branch with \`nsq merge ${agent} --into BRANCH\`.`,
  'target-not-checked-out': (_agent, branch) => `With --into ${branch}, it is merged with no checkout.`,
  'nothing-to-push': (agent) => `\`nsq commit ${agent}\` commits its work.`,
  'gh-needs-login': () => '`gh auth login` logs it in.',
  'no-such-turn': (agent) => `\`nsq turns ${agent}\` lists them.`,
  'no-rivals': () => '`nsq run CLI,CLI PROMPT --name NAME` starts some.',
  'undo-in-turn': (agent) => `\`nsq wait ${agent}\` or \`nsq interrupt ${agent}\` first.`,
  'undo-needs-force': () => 'To go ahead all the same, use --force.',
  'project-untrusted': () => 'Read it, then run `nsq trust` in that repository.',
  'project-file-gone': () => 'Bring it back, or run `nsq trust` in that repository to do without it.',
  'no-project-file': () => '`nsq init` writes one.',
  'check-failed': (agent) =>
    `\`nsq check ${agent} --send\` sends the output to the agent, and --no-check merges unchecked.`,
  'check-failed-alone': () => 'Fix that, or merge unchecked with --no-check.',
  'teardown-failed': () => 'The worktree stays, with its agent and services stopped. Fix that, or use --force.',
  'over-budget': (agent) => `\`nsq set ${agent} --budget\` raises it, or takes it off.`,
  'saving-fails': () => 'Fix that, or use `nsq down --force`.',
  'cannot-detach': () => '`nsq down` saves and stops it.',
} satisfies Record<string, Advice>;

/** The codes whose way out each front end has to word. */
export type AdvisedCode = keyof typeof ADVICE;

/** A refusal as the user of a shell reads it. */
export function wordForShell({ code, message, details }: Refusal): string {
  const advise: Partial<Record<string, Advice>> = ADVICE;
  const advice = advise[code]?.(shellWord(details.agent ?? ''), shellWord(details.branch ?? ''));
  return [advice ? `${message} ${advice}` : message, ...(details.lines ?? [])].join('\n');
}
