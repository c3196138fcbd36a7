import { EXIT, messageOf, Refusal, wrongUsage } from '../errors/refusal';
import { until, within } from '../lifetime/until';
import { type Key, NAMED_KEYS, parseKey } from '../protocol/keys';
import { LIMITS } from '../protocol/limits';
import { didYouMean } from '../text/nearest';
import { plainLine } from '../text/plain';
import type { Agent } from './agent';
import type { LiveLaunch } from './live-launch';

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

function refuseOpenRequest({ name, launch }: Agent): void {
  const request = launch?.summary.requests[0];
  if (!request) return;
  const wayOut = request.answerable ? `\`nsq answer ${name}\`` : `\`nsq attach ${name}\``;
  throw new Refusal(
    'refused',
    `${name} needs you first: ${plainLine(request.text, 200)}. Nothing was sent. Answer with ${wayOut}.`,
  );
}

/** Its launch, once any start or restart is over. */
function whenLaunched(agent: Agent, gone?: AbortSignal): Promise<LiveLaunch> {
  return until(agent.updated, () => (agent.inTransition && !agent.scope.closed ? undefined : agent.running()), gone);
}

/** Waits until the CLI can take a prompt, across a relaunch too, and submits it. */
export function send(agent: Agent, prompt: string, force: boolean, gone?: AbortSignal): Promise<void> {
  const late = (): Refusal =>
    new Refusal(
      'refused',
      `${agent.name} did not get ready for a prompt, and nothing was sent. Look with \`nsq attach ${agent.name}\`.`,
      { exitCode: EXIT.timedOut },
    );
  const submitIfReady = (): { submitted: Promise<void> | void } | undefined => {
    if (agent.inTransition && !agent.scope.closed) return undefined;
    const { summary, driver } = agent.running();
    refuseOpenRequest(agent);
    // In the same tick as the check, so that no dialog can open between the two.
    return summary.ready ? { submitted: driver.submit(prompt, force) } : undefined;
  };
  return within(READY_PATIENCE_MS, late, gone, (signal) =>
    agent.typing.run(async () => {
      signal.throwIfAborted();
      await (
        await until(agent.updated, submitIfReady, signal)
      ).submitted;
    }),
  );
}

/** Sends to none if one is known to be unable to take it. Returns what to tell the user. */
export async function sendToAll(agents: Agent[], prompt: string, force: boolean, gone: AbortSignal): Promise<string> {
  for (const agent of agents) {
    if (!agent.inTransition) agent.running();
    refuseOpenRequest(agent);
  }
  const sentTo: string[] = [];
  const causes: string[] = [];
  const sending = agents.map(async (agent) => {
    try {
      await send(agent, prompt, force, gone);
      sentTo.push(agent.name);
    } catch (error) {
      if (agents.length === 1) throw error;
      causes.push(`${agent.name}: ${messageOf(error)}`);
    }
  });
  await Promise.all(sending);
  const done = sentTo.length > 0 ? `Sent to ${sentTo.join(', ')}.` : 'Nothing was sent.';
  if (causes.length > 0) throw new Refusal('refused', [...causes, done].join('\n'));
  return done;
}

function keysOf(word: string): Key[] {
  const key = parseKey(word);
  if (key) return [key];
  if (/^[CMS]-./.test(word)) {
    const guess = didYouMean(word.replace(/^([CMS]-)+/, ''), NAMED_KEYS);
    throw wrongUsage(`"${plainLine(word, 40)}" is not a key.${guess} Keys are named as in tmux: C-u, M-x, Enter.`);
  }
  // As in tmux, a word that names no key is typed.
  return [...word].flatMap((character) => parseKey({ '\n': 'Enter', '\t': 'Tab' }[character] ?? character) ?? []);
}

export async function sendKeys(agent: Agent, words: string[], gone: AbortSignal): Promise<void> {
  const keys = words.flatMap(keysOf);
  await whenLaunched(agent, gone);
  for (const key of keys) agent.pane.type(key);
}
