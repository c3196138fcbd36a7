import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { subjectFor } from '../../git/commit';
import { Gh } from '../../git/gh';
import { type OpenPullRequest, openPullRequest } from '../../git/pull-request';
import { planPush, pushBranch, type Pushed, setUpstream } from '../../git/push';
import { refuseIfGone } from '../../git/target';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import { shellWord } from '../../text/shell';
import { defineCall, optionalFlag } from './call';
import { accessFor, findWorktree } from './worktrees';

function pushSentence({ branch, remote, commit, outcome }: Pushed): string {
  const sentence =
    outcome === 'up-to-date' ? `${remote} has all of ${branch} already` : `Pushed ${branch} to ${remote}`;
  return plainLine(`${sentence}, at ${commit.slice(0, 7)}.`);
}

function summaryOf(pushed: Pushed, pullRequest: OpenPullRequest | null): string {
  const lines = [pushSentence(pushed)];
  if (pullRequest) {
    const { number, base, url, isNew } = pullRequest;
    lines.push(plainLine(`${isNew ? 'Opened pull request' : 'Its pull request is'} #${number}, into ${base}: ${url}`));
  } else {
    lines.push(...pushed.remarks);
  }
  if (pushed.carried > 0) {
    lines.push(`It builds on ${counted(pushed.carried, 'unpushed commit')} of its target branch, which went along.`);
  }
  if (pushed.uncommitted > 0) lines.push(`Uncommitted work in ${counted(pushed.uncommitted, 'file')} stayed behind.`);
  return lines.join('\n');
}

/** It takes only commits, so it may run in the middle of a turn. */
export const push = defineCall({
  args: z.strictObject({ agent: z.string(), pullRequest: optionalFlag }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ agent: wanted, pullRequest: wantsPullRequest }, context) {
    const { session, caller, signal } = context;
    const found = await findWorktree(wanted, context);
    const { name, owner } = found;
    const access = accessFor(context);
    const record = await access.reach(found);
    await refuseIfGone(record);
    const git = access.gitIn(record.path);
    const plan = await planPush(git, record);
    // The network and a pre-push hook can take minutes, so other git work does not wait for this.
    const pushed = await pushBranch(git, record, plan);
    if (owner) session.pullRequests.useEnvironment(owner, caller.env);
    if (pushed.outcome !== 'up-to-date') owner?.apply({ type: 'commits-pushed' });

    let pullRequest: OpenPullRequest | null = null;
    let undone = 'its upstream was not set';
    try {
      await access.inTurn(record.repository, () => setUpstream(git, plan, pushed.commit));
      if (owner) await session.git.refresh(owner);
      undone = 'no pull request was opened';
      if (wantsPullRequest) {
        const subject = subjectFor(name, owner?.record.task.task ?? null);
        pullRequest = await openPullRequest(git, new Gh(record.path, caller.env, signal), record, plan, subject);
        owner?.apply({ type: 'pull-request-found', number: pullRequest.number, url: pullRequest.url });
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(error.code, `${pushSentence(pushed)} But ${undone}: ${error.message}`, error.details);
    }
    return { name, ...pushed, pullRequest, summary: summaryOf(pushed, pullRequest) };
  },
  message: ({ name, summary, uncommitted }) =>
    uncommitted > 0 ? `${summary} \`nsq commit ${shellWord(name)}\` commits it.` : summary,
});
