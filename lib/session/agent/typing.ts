import { EXIT, Refusal, wrongUsage } from '../../errors/refusal';
import { until, within } from '../../lifetime/until';
import { LIMITS } from '../../protocol/limits';
import { plainLine } from '../../text/plain';
import type { LiveLaunch } from '../launch/live-launch';
import type { Agent } from './agent';
import { deliver } from './delivery';
import { checkCliInFront, checkNoUnknownCli, guestHasLeft } from './reader';

// OpenCode can spend 75 s on a blank screen when npm is out of reach.
export const READY_PATIENCE_MS = 120_000;

/** A prompt is typed, so nothing in it may end the paste or act as a key. */
export function cleanPrompt(text: string): string {
  const bytes = Buffer.byteLength(text);
  if (bytes > LIMITS.promptBytes) {
    throw new Refusal(
      'too-large',
      `The prompt is ${bytes} bytes, and the limit is ${LIMITS.promptBytes}. Put it in a file, and name that.`,
    );
  }
  const prompt = text
    .replace(/\r\n?/g, '\n')
    .replace(/(?:\x1b\[|\x9b)20[01]~/g, '')
    .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, '')
    .replace(/\n+$/, '');
  if (prompt.trim() === '') throw wrongUsage('The prompt is empty. Give some text.');
  return prompt;
}

/** The Enter after a prompt would approve the request. */
export function refuseOpenRequest({ name, launch }: Agent): void {
  const request = launch?.summary.requests[0];
  if (!request) return;
  throw new Refusal(
    request.answerable ? 'request-open' : 'request-open-in-pane',
    `${name} needs you first: ${plainLine(request.text, 200).replace(/[^.?!]$/, '$&.')} Nothing was sent.`,
    { agent: name },
  );
}

export function overDailyBudget(outcome: string): Refusal {
  const wayOut = 'Wait until midnight, or raise daily_budget in the config.';
  return new Refusal('over-daily-budget', `${outcome}, since the session's daily budget is spent. ${wayOut}`);
}

export function refuseOverBudget({ name, info }: Agent): void {
  if (info.overBudget === 'daily') throw overDailyBudget(`Nothing goes to ${name}`);
  if (info.overBudget)
    throw new Refusal('over-budget', `Nothing goes to ${name}, since its budget is spent.`, { agent: name });
}

/** Its launch, or undefined while one is on its way. One that is asleep is woken. */
export function launchOnceAwake(agent: Agent): LiveLaunch | undefined {
  if (agent.scope.closed) return agent.running();
  // A launch that fails leaves it stopped, which is then the refusal.
  if (agent.phase === 'asleep') return void agent.wake().catch(() => undefined);
  return agent.inTransition ? undefined : agent.running();
}

export interface Sending {
  prompt: string;
  force: boolean;
  save: () => Promise<void>;
  cancel: AbortSignal;
}

/** The launch that takes a prompt now. Undefined if that is worth waiting for, and a refusal if it is not. */
function readyLaunch(agent: Agent, isForCli: boolean): LiveLaunch | undefined {
  if (isForCli && !agent.cli) throw guestHasLeft(agent);
  refuseOverBudget(agent);
  const launch = launchOnceAwake(agent);
  refuseOpenRequest(agent);
  return launch?.summary.ready ? launch : undefined;
}

/** Waits until the CLI can take a prompt, across a relaunch too, and resolves when it has accepted this one. */
export async function sendPrompt(agent: Agent, { cancel, ...sending }: Sending): Promise<void> {
  await checkCliInFront(agent);
  await checkNoUnknownCli(agent);
  // So that the sender hears why, if it cannot start.
  if (agent.phase === 'asleep') await agent.wake();
  const isForCli = agent.cli !== null;
  const late = (): Refusal =>
    new Refusal('not-ready', `${agent.name} did not get ready for a prompt, and nothing was sent.`, {
      agent: agent.name,
      exitCode: EXIT.timedOut,
    });
  const afterFirstPrompt = (): true | undefined =>
    (readyLaunch(agent, isForCli) && !agent.record.queue.opening) || undefined;
  return within(READY_PATIENCE_MS, late, cancel, async (signal) => {
    await until(agent.updated, afterFirstPrompt, signal);
    await agent.typing.run(async () => {
      for (let sent = false; !sent;) {
        signal.throwIfAborted();
        const launch = await until(agent.updated, () => readyLaunch(agent, isForCli), signal);
        const mayType = (): boolean => launch.summary.ready && !signal.aborted;
        sent = await deliver(agent, launch, { ...sending, queued: false, mayType });
      }
    });
  });
}
