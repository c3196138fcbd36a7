import { messageOf, Refusal } from '../../errors/refusal';
import type { AdvisedCode } from '../../errors/shell-advice';
import type { ActionName } from '../../protocol/actions';
import type { Keymap } from '../input/keymap';
import { causeOf } from './made-call';

/** `key` names the keys of an action. */
type Advice = (key: (action: ActionName) => string) => string;

/** The way out of each refusal that has another in a shell. Null where the cause says enough here. */
const ADVICE: Record<AdvisedCode, Advice | null> = {
  'no-such-agent': null,
  'no-agent-named': null,
  'no-tabs': (key) => `${key('new-tab')} opens one.`,
  'too-many-panes': (key) => `${key('remove')} removes one.`,
  'no-command': null,
  'command-not-found': null,
  'argument-too-long': (key) => `Start the agent without it, then send it with ${key('send')}.`,
  'bad-conversation': null,
  'no-such-folder': () => 'Make it, or choose another.',
  'folder-gone': (key) => `Bring it back, then press ${key('start')}.`,
  'not-running': (key) => `${key('start')} starts it.`,
  'not-ready': () => 'Look at its pane.',
  'input-not-read': () => 'Look at its pane.',
  'draft-in-input': () => 'Send or clear that first.',
  'dialogs-unseen': () => 'Look at its pane.',
  'prompt-held': (key) =>
    `Look at its pane. ${key('release-queue')} sends it again, and ${key('clear-queue')} drops it.`,
  'guest-missed': () => 'Start it in its pane.',
  'queue-full': (key) => `${key('clear-queue')} clears them.`,
  'request-open': (key) => `Answer it in the inbox: ${key('inbox')}.`,
  'request-open-in-pane': () => 'Answer it in its pane.',
  'answer-in-pane': null,
  'no-such-request': null,
  'several-requests': (key) => `Choose one in the inbox: ${key('inbox')}.`,
  'needs-replies': (key) => `Answer in the inbox: ${key('inbox')}.`,
  'not-a-question': () => 'Answer yes or no.',
  'bad-deadline': null,
  'no-message-yet': null,
  'reports-no-messages': null,
  'has-no-conversation': (key) => `${key('copy-mode')} scrolls through its output.`,
  'removal-in-turn': (key) => `Wait for it, or interrupt it with ${key('interrupt')}.`,
  'merge-in-turn': (key) => `Wait for it, or interrupt it with ${key('interrupt')}.`,
  'not-a-repository': () => 'Choose another folder, or untick Worktree.',
  'no-worktree': () => 'Tick Worktree when you start an agent to give it one.',
  'worktree-in-use': () => 'Remove that agent first.',
  'work-would-be-lost': (key) => `${key('merge')} merges it.`,
  'files-would-be-lost': () => 'Move away what you want to keep.',
  'worktree-has-processes': () => 'End them first.',
  'in-trash': (key) => `${key('worktrees')} shows the trash, to restore it from.`,
  'not-in-trash': null,
  'branch-taken': () => 'Choose another name.',
  'merge-conflict': (key) => `${key('update')} brings the conflicts into its worktree, to be resolved there.`,
  'not-fast-forward': (key) => `Update it with ${key('update')} first, or squash it.`,
  'foreign-commits': () => 'Squash it to land only its own work.',
  'no-target': () => 'To merge it, type a branch under Into.',
  'target-not-checked-out': () => 'Or type its name under Into, to merge with no checkout.',
  'nothing-to-push': (key) => `${key('commit')} commits its work.`,
  'gh-needs-login': () => 'Log it in, then push again.',
  'no-such-turn': null,
  'no-rivals': null,
  'undo-in-turn': (key) => `Wait for it, or interrupt it with ${key('interrupt')}.`,
  'undo-needs-force': null,
  'project-untrusted': (key) => `${key('project')} shows it.`,
  'project-file-gone': null,
  'no-project-file': (key) => `${key('project')} writes one.`,
  'check-failed': (key) => `${key('send-check')} sends the output to the agent.`,
  'check-failed-alone': null,
  'teardown-failed': () => 'The worktree stays until that is fixed, with its agent and services stopped.',
  'over-budget': (key) => `${key('budget')} raises it.`,
  'saving-fails': () => 'Fix that, then try again.',
  'cannot-detach': (key) => `${key('shut-down')} saves and stops it.`,
};

/** What the workspace says of a call that failed, or of what it refuses by itself. */
export function errorText(error: unknown, keymap: Keymap): string {
  const refusal = causeOf(error);
  if (!(refusal instanceof Refusal)) return messageOf(refusal);
  const advise: Partial<Record<string, Advice | null>> = ADVICE;
  const advice = advise[refusal.code]?.((action) => keymap.label(action) || keymap.fromPane(action));
  return [advice ? `${refusal.message} ${advice}` : refusal.message, ...(refusal.details.lines ?? [])].join('\n');
}
