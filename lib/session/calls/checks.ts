import { Refusal } from '../../errors/refusal';
import type { CheckResult } from '../agent/parts/check';
import { howItFailed } from '../checkout/setup';
import { checkAgent, checkLeftOver } from '../project/checks';
import { defineCall, nothingGuarded, oneAgent } from './call';
import { needsToReach } from './guard';
import { send } from './prompts';
import { accessFor, leftOverNamed } from './worktrees';

interface CheckReport extends Omit<CheckResult, 'files'> {
  name: string;
  passed: boolean;
  /** False if the files have changed since it began. */
  current: boolean;
}

function reportOf({ name }: { name: string }, { files, ...result }: CheckResult): CheckReport {
  return { name, passed: result.exitCode === 0, ...result, current: files !== null };
}

/** A check that fails is a result, and no refusal. */
export const check = defineCall({
  args: oneAgent,
  effect: 'changes',
  runsProgram: true,
  // The command is trusted, but the code that it runs is the agent's own, outside any sandbox.
  needs: () => ['command'],
  async run({ agent }, context) {
    const leftOver = await leftOverNamed(agent, context);
    if (leftOver) return reportOf(leftOver, await checkLeftOver(leftOver, accessFor(context)));
    const target = context.session.find(agent);
    return reportOf(target, await checkAgent(target, context.session, accessFor(context)));
  },
  message(report) {
    const outcome = `The check of ${report.name} ${report.passed ? 'passed' : howItFailed(report)}.`;
    return report.current ? outcome : `${outcome} Its files changed meanwhile, so its row does not show that.`;
  },
});

/** Null if it has had none. */
export const lastCheck = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  async run({ agent }, { session }) {
    const target = session.find(agent);
    if (target.record.check.lastCheck?.files && !target.record.check.filesSeen) await session.git.refresh(target);
    const result = target.record.check.lastCheck;
    return result && reportOf(target, result);
  },
});

function promptFor(result: CheckResult): string {
  const { command, mergedWith, output } = result;
  const where = mergedWith === null ? 'in your folder' : `on your work merged with the latest ${mergedWith}`;
  const quoted = output ? `Its output ends with:\n\n${output}` : 'It printed nothing.';
  return `The project's check \`${command}\` ${howItFailed(result)} ${where}. ${quoted}\n\nFind the cause and fix it.`;
}

/** Queues a prompt with the output of its last check, so that a turn that is under way is not disturbed. */
export const sendCheck = defineCall({
  args: oneAgent,
  effect: 'changes',
  // The output is of the agent's own making, but the prompt begins with nsq's words, so it is never a command.
  needs: ({ agent }, { session }) => [session.find(agent).adapter.cli ? needsToReach(session.find(agent)) : 'shell'],
  run({ agent }, context) {
    const { id, name, cli, record } = context.session.find(agent);
    const result = record.check.lastCheck;
    if (!cli) throw new Refusal('cannot-ask', `${name} is not an agent CLI, so it cannot be asked to fix anything.`);
    if (!result || result.exitCode === 0) throw new Refusal('no-failed-check', `${name} has no failed check.`);
    return send.run({ agents: [id], text: promptFor(result), whenDone: true }, context);
  },
  message: (result) => send.message?.(result) ?? '',
});
