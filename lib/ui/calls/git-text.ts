// What the workspace says after git work.
import type { Result } from '../../session/calls/types';
import { counted } from '../../text/count';
import type { Keymap } from '../input/keymap';

export function commitText({ name, commit, subject, leftOut }: Result<'commit'>): string {
  const lines = [commit ? `Committed ${commit.slice(0, 7)}: ${subject}` : `${name} has nothing to commit.`];
  if (leftOut.length > 0) lines.push(`Left out, since each is a repository of its own: ${leftOut.join(', ')}.`);
  return lines.join('\n');
}

export function pushText({ summary, uncommitted }: Result<'push'>, keymap: Keymap): string {
  return uncommitted > 0 ? `${summary} ${keymap.label('commit')} commits that work.` : summary;
}

export function updateText(updated: Result<'update'>, keymap: Keymap): string {
  const { name, branch, from, commits, conflicts, staleSubmodules, warnings, queued } = updated;
  if (queued) {
    const hold = queued.held ? ` The queue is held: ${keymap.label('release-queue')} lets it go on.` : '';
    return `Queued a prompt for ${name} to resolve the conflicts.${hold}`;
  }
  const lines = [];
  if (commits > 0) lines.push(`Brought ${counted(commits, 'commit')} of ${from} into ${branch}.`);
  if (conflicts.length > 0) lines.push(`Resolve the conflicts in its worktree, in: ${conflicts.join(', ')}.`);
  if (staleSubmodules.length > 0) lines.push(`Still at their old commits: ${staleSubmodules.join(', ')}.`);
  return [...lines, ...warnings].join('\n') || `${branch} has all of ${from} already.`;
}

export function pruneText({ removed, kept }: Result<'pruneWorktrees'>): string {
  const moved = `Moved ${removed.length > 0 ? counted(removed.length, 'worktree') : 'nothing'} to the trash.`;
  return [moved, ...kept.map(({ name, reason }) => `Kept ${name}. ${reason}`)].join('\n');
}
