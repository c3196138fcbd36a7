import { EXIT, Refusal, wrongUsage } from '../../errors/refusal';
import { until, within } from '../../lifetime/until';
import { LIMITS } from '../../protocol/limits';
import { plainLine } from '../../text/plain';
import type { Agent } from './agent';

// OpenCode can spend 75 s on a blank screen when npm is out of reach.
const READY_PATIENCE_MS = 120_000;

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
    `${name} needs you first: ${plainLine(request.text, 200)}. Nothing was sent.`,
    { agent: name },
  );
}

/** Waits until the CLI can take a prompt, across a relaunch too, and submits it. */
export function typePrompt(agent: Agent, prompt: string, force: boolean, cancel: AbortSignal): Promise<void> {
  const late = (): Refusal =>
    new Refusal('not-ready', `${agent.name} did not get ready for a prompt, and nothing was sent.`, {
      agent: agent.name,
      exitCode: EXIT.timedOut,
    });
  const submitIfReady = (): { submitted: Promise<void> | void } | undefined => {
    if (agent.inTransition && !agent.scope.closed) return undefined;
    const { summary, driver } = agent.running();
    refuseOpenRequest(agent);
    // In the same tick as the check, so that no dialog can open between the two.
    return summary.ready ? { submitted: driver.submit(prompt, force) } : undefined;
  };
  return within(READY_PATIENCE_MS, late, cancel, (signal) =>
    agent.typing.run(async () => {
      signal.throwIfAborted();
      const { submitted } = await until(agent.updated, submitIfReady, signal);
      await submitted;
    }),
  );
}
