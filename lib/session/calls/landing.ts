// The way of an agent's work to the user's branch: commit, update and merge.
import * as z from 'zod/mini';
import { Refusal, wrongUsage } from '../../errors/refusal';
import { commitAll, subjectFor } from '../../git/commit';
import { howToChoose } from '../../git/conflicts';
import { listed } from '../../git/files';
import { withUsersHooks } from '../../git/hooks';
import { describeLateWrites } from '../../git/late-writes';
import { type Merged, type MergeOrder, mergeWorktree, previewMerge } from '../../git/merge';
import { notWork } from '../../git/set-up-files';
import { refuseIfGone } from '../../git/target';
import { type Updated, updateWorktree } from '../../git/update';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { isProjectAsTrusted, mergeIfCheckPasses, projectOf } from '../project/checks';
import { defineCall, nothingGuarded, optionalFlag, optionalText } from './call';
import { needsToReach } from './guard';
import { send } from './prompts';
import { accessFor, findWorktree } from './worktrees';

function refuseInTurn(agent: Agent | null): void {
  if (!agent?.cli || !agent.inTurn) return;
  const { name } = agent;
  throw new Refusal('merge-in-turn', `${name} is in the middle of a turn, so its work may be half done.`, {
    agent: name,
  });
}

function checkMessage(message: string | undefined): void {
  if (message?.trim() === '') throw wrongUsage('The message is empty. Write one, or leave it out.');
  if (message?.includes('\0')) throw wrongUsage('The message holds a NUL byte, which git does not take.');
}

export const commit = defineCall({
  args: z.strictObject({ agent: z.string(), message: optionalText }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ agent, message }, context) {
    checkMessage(message);
    const found = await findWorktree(agent, context);
    const { name, owner } = found;
    const subject = subjectFor(name, owner?.record.task.uncommittedTask ?? owner?.record.task.task ?? null);
    const committed = await accessFor(context).changing(found, async (git, record) => {
      refuseInTurn(owner);
      await refuseIfGone(record);
      return commitAll(await withUsersHooks(git, record), await notWork(record), message, subject);
    });
    owner?.apply({ type: 'work-committed' });
    if (owner) await context.session.git.refresh(owner);
    return { name, ...committed };
  },
  message({ name, commit: id, branch, subject, leftOut }) {
    const lines = [
      id
        ? `Committed ${id.slice(0, 7)} on ${branch ?? 'a detached HEAD'}: ${subject}`
        : `${name} has nothing to commit.`,
    ];
    if (leftOut.length > 0) lines.push(`Left out, since each is a repository of its own: ${listed(leftOut)}.`);
    return lines.join('\n');
  },
});

const mergeArgs = z.strictObject({
  agent: z.string(),
  message: optionalText,
  squash: optionalFlag,
  into: optionalText,
  shown: optionalText,
  noCheck: optionalFlag,
});

function orderOf(
  { message, squash, into, shown }: z.infer<typeof mergeArgs>,
  name: string,
  owner: Agent | null,
): MergeOrder {
  checkMessage(message);
  return { message, squash, into, shown, subject: subjectFor(name, owner?.record.task.task ?? null) };
}

function mergeSummary({ branch, into, how, uncommitted, upstreamCommits }: Merged): string {
  if (how === 'already') return `${into} has all of ${branch} already.`;
  if (how === 'squash') return `Merged ${branch} into ${into}, as one commit.`;
  const merged = `Merged ${branch} into ${into}${uncommitted ? ', with its uncommitted work as a commit of its own' : ''}.`;
  if (upstreamCommits === 0) return merged;
  return `${merged} It builds on ${counted(upstreamCommits, 'commit')} from the upstream of ${into}, which came along.`;
}

/** What `merge` would do with the same arguments. `message` in the result is the subject that it would use. */
export const mergePreview = defineCall({
  args: mergeArgs,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run(args, context) {
    const access = accessFor(context);
    const found = await findWorktree(args.agent, context);
    const record = await access.reach(found);
    const preview = await previewMerge(access.gitIn(record.path), record, orderOf(args, found.name, found.owner));
    // A file that cannot be used stops the merge just as a check can, and skipping the check gets past both.
    const hasCheck = await projectOf(record, access)
      .then(async (project) => (await project.settings()).check !== null)
      .catch(() => true);
    return { ...preview, hasCheck };
  },
});

export const merge = defineCall({
  args: mergeArgs,
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run(args, context) {
    const access = accessFor(context);
    const found = await findWorktree(args.agent, context);
    const { name, owner } = found;
    const order = orderOf(args, name, owner);
    refuseInTurn(owner);
    const { session } = context;
    const land = (finalOrder: MergeOrder): Promise<Merged> =>
      access.changing(found, (git, record) => {
        refuseInTurn(owner);
        return mergeWorktree(git, access.records, record, finalOrder);
      });
    const record = await access.recordOf(found);
    const { repository } = record;
    const wasTrusted = await isProjectAsTrusted(record, access);
    const merged = await access
      .inMergeQueue(repository, async () => {
        refuseInTurn(owner);
        if (args.noCheck) return { ...(await land(order)), checked: null };
        const callerSeesOutput = context.frontEnd === 'shell';
        return mergeIfCheckPasses({ worktree: found, order, callerSeesOutput, land }, session, access);
      })
      // A refusal has news for the rows too, such as a conflict with what the user has committed.
      .finally(() => session.git.lookSoonAtRepository(repository));
    owner?.apply({ type: 'work-merged' });
    if (owner) await context.session.git.refresh(owner);
    const lines = [`${merged.checked === null ? '' : 'The check passed. '}${mergeSummary(merged)}`];
    if (merged.overwritten) lines.push(describeLateWrites(merged.overwritten));
    if (wasTrusted && !(await isProjectAsTrusted(record, access)))
      lines.push('nsq.toml has changed, and needs your trust before it is used again.');
    return { ...merged, summary: lines.join('\n') };
  },
  message: ({ summary }) => summary,
});

/** What the user has to know of an update, in a shell and in the workspace alike. */
function warningsOf({ from, dropped, unmarked, overwritten }: Updated): string[] {
  const warnings: string[] = [];
  if (dropped > 0) warnings.push(`Took out the changes of ${counted(dropped, 'commit')} that ${from} no longer has.`);
  if (overwritten) warnings.push(describeLateWrites(overwritten));
  if (unmarked.length > 0) warnings.push(howToChoose(unmarked));
  return warnings;
}

function promptFor({ from, conflicts, unmarked, mergeIsOpen }: Updated): string {
  const files = conflicts.map((file) => `- ${plainLine(file)}`).join('\n');
  const finish = mergeIsOpen ? 'stage those files, and commit to conclude the merge' : 'and stage those files';
  const choice = unmarked.length > 0 ? `\n${howToChoose(unmarked)}` : '';
  return `The new commits of ${from} were merged into your branch, and these files conflict:\n${files}\nResolve each conflict so that the intent of both sides is kept, ${finish}.${choice}`;
}

/** A conflict is a result, with the markers left in the worktree. While they are there, it gives that result again. */
export const update = defineCall({
  args: z.strictObject({ agent: z.string(), ask: optionalFlag }),
  effect: 'changes',
  runsProgram: true,
  needs: ({ agent, ask }, { session }) => ['command', ask === true && needsToReach(session.find(agent))],
  async run({ agent, ask }, context) {
    const found = await findWorktree(agent, context);
    const { name, owner } = found;
    const canAsk = Boolean(owner?.cli);
    if (ask && !canAsk)
      throw new Refusal('cannot-ask', `${name} is not an agent CLI, so it cannot be asked to resolve conflicts.`);
    const updated = await accessFor(context).changing(found, (git, record) => {
      refuseInTurn(owner);
      return updateWorktree(git, record);
    });
    if (owner) await context.session.git.refresh(owner);
    // Those commits would count as the agent's new work. Files that are marked as seen stay so.
    if (owner && updated.commits > 0) (await context.session.turns.of(owner)).ledger.markReviewed(null);
    const asks = owner && ask && updated.conflicts.length > 0;
    const sending = asks
      ? await send.run({ agents: [owner.id], text: promptFor(updated), whenDone: true }, context)
      : null;
    return { name, ...updated, warnings: warningsOf(updated), canAsk, queued: sending?.queued[0] ?? null };
  },
  message({ name, branch, from, commits, dropped, conflicts, staleSubmodules, warnings, queued }) {
    const lines = [];
    if (commits > 0) lines.push(`Brought ${counted(commits, 'commit')} of ${from} into ${branch}.`);
    if (conflicts.length > 0) lines.push(`The worktree of ${name} has conflicts in: ${listed(conflicts)}.`);
    if (lines.length + dropped === 0) lines.push(`${branch} has all of ${from} already.`);
    if (staleSubmodules.length > 0)
      lines.push(`These submodules are still at their old commits: ${listed(staleSubmodules)}.`);
    lines.push(...warnings);
    if (queued) lines.push(send.message?.({ sent: [], queued: [queued] }));
    return lines.join('\n');
  },
});
