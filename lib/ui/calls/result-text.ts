import { budgetSentence } from '../../protocol/budget';
import { counted } from '../../text/count';
import { timeOfDay } from '../../text/durations';
import type { Result } from '../../session/calls/types';
import type { Keymap } from '../input/keymap';
import { commitText, pruneText, pushText, updateText } from './git-text';
import type { AnsweredCall } from './made-call';

function settingText({ name, dangerous, budget }: Result<'set'>, keymap: Keymap): string | null {
  if (budget) return budgetSentence(name, budget);
  if (!dangerous) return null;
  const restart = `Press ${keymap.label('restart')} to restart it.`;
  if (dangerous.restartNeeded && dangerous.on)
    return `Dangerous mode is on for ${name} from its next launch. ${restart}`;
  if (dangerous.restartNeeded) return `${name} skips permissions until its next launch. ${restart}`;
  if (dangerous.until) return `Dangerous mode is on for ${name} until ${timeOfDay(dangerous.until)}.`;
  return `Dangerous mode is ${dangerous.on ? 'on' : 'off'} for ${name}.`;
}

function sendingText({ sent, queued: [queued] }: Result<'send'>, keymap: Keymap): string {
  if (!queued) return `Sent to ${sent.join(', ')}.`;
  const hold = queued.held ? ` The queue is held: ${keymap.label('release-queue')} lets it go on.` : '';
  return `Queued for ${queued.name}, in place ${queued.place}.${hold}`;
}

function launchText(verb: string, { name, accountChange }: Result<'restart'>): string {
  return [`${verb} ${name}.`, accountChange].filter(Boolean).join(' ');
}

function removalText({ name, leftOver, resumeCommand, worktree }: Result<'remove'>, keymap: Keymap): string {
  const lines = leftOver ? [] : [`Removed ${name}.`];
  if (worktree?.filesOnly) lines.push(`With no repository, only its files are kept, in ${worktree.filesOnly}.`);
  else if (worktree?.removed)
    lines.push(`The worktree of ${name} is in the trash: ${keymap.label('worktrees')} shows it.`);
  if (worktree && !worktree.removed)
    lines.push(`Its work stays in ${worktree.path}, on the branch ${worktree.branch}.`);
  if (worktree?.teardownProblem) lines.push(worktree.teardownProblem);
  // This is the last that the user sees of the conversation's id.
  if (resumeCommand) lines.push(`To resume its conversation: ${resumeCommand}`);
  return lines.join('\n');
}

/** What the workspace says of a call's result. Null where the screen shows that by itself. */
export function resultText(call: AnsweredCall, keymap: Keymap): string | null {
  switch (call.name) {
    case 'answer':
      return [`Answered ${call.result.answer} to: ${call.result.request}`, call.result.effect]
        .filter(Boolean)
        .join('\n');
    case 'send':
    case 'sendCheck':
    case 'retry':
    case 'sendComments':
      return sendingText(call.result, keymap);
    case 'queue':
      return `${call.args.change === 'clear' ? 'Cleared' : 'Released'} ${counted(call.agent?.queued ?? 0, 'queued prompt')}.`;
    case 'sleep':
      return `${call.result.name} is asleep. A key or a prompt wakes it.`;
    case 'interrupt':
      if (call.result.retryCancelled) return `Cancelled the retry of ${call.result.name}.`;
      return call.result.interrupted ? `Interrupted ${call.result.name}.` : `${call.result.name} has no turn running.`;
    case 'start':
      return call.result.started ? launchText('Started', call.result) : `${call.result.name} is running already.`;
    case 'restart':
      return launchText('Restarted', call.result);
    case 'stop': {
      const spared = call.result.spared.map(({ name }) => name).join(', ');
      return `Stopped ${call.result.name}.${spared && ` Left running, since other programs may use it: ${spared}.`}`;
    }
    case 'set':
      return settingText(call.result, keymap);
    case 'remove':
      return removalText(call.result, keymap);
    case 'revertHunk':
      return `Reverted a hunk of ${call.result.path}. X puts it back.`;
    case 'putHunkBack':
      return `Put back a hunk of ${call.result.path}.`;
    case 'undo':
      return `Undid turn ${call.result.turn}, in ${counted(call.result.files.length, 'file')}. U puts it back.`;
    case 'redo':
      return `Redid turn ${call.result.turn}, in ${counted(call.result.files.length, 'file')}.`;
    case 'commit':
      return commitText(call.result);
    case 'push':
      return pushText(call.result, keymap);
    case 'update':
      return updateText(call.result, keymap);
    case 'pruneWorktrees':
      return pruneText(call.result);
    case 'restoreWorktree':
      return `Restored ${call.result.name}, on the branch ${call.result.branch}.`;
    case 'merge':
      return call.result.summary;
    case 'keep':
      return `${call.result.merged.summary}\nIts rivals are in the trash: ${keymap.label('worktrees')} shows it.`;
    case 'tile':
      return `Tiling: ${call.result.tiling}.`;
    case 'moveToTab':
      return `Moved to tab ${call.result.tab}.`;
    default:
      return null;
  }
}
