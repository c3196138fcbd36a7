import { existsSync } from 'node:fs';
import { Refusal } from '../errors/refusal';
import type { Caller } from '../protocol/program';
import type { Fact } from '../status/facts';
import type { Agent } from './agent';
import { installationOf } from './installation';
import type { Surroundings } from './surroundings';

// A fact can hold a whole file, and these go into bug reports.
const EXPLAINED_TEXT_CHARS = 200;

export function lastMessageOf({ name, saved, adapter }: Agent): string {
  if (saved.lastMessage !== null) return saved.lastMessage;
  if (adapter.cli)
    throw new Refusal(
      'refused',
      `${name} has reported no final message. \`nsq wait ${name}\` waits for the end of a turn.`,
    );
  throw new Refusal(
    'refused',
    `${name} is not an agent CLI, so it reports no messages. \`nsq peek ${name}\` shows its screen.`,
  );
}

export function historyOf(
  { name, saved, adapter }: Agent,
  caller: Caller,
  surroundings: Surroundings,
): Promise<string> {
  if (!adapter.cli) {
    throw new Refusal(
      'refused',
      `${name} is not an agent CLI, so it has no conversation. \`nsq peek ${name} -n 1000\` shows its output.`,
    );
  }
  if (saved.conversation === null)
    throw new Refusal('refused', `${name} has no conversation yet. Send it a prompt first.`);
  const cwd = existsSync(saved.cwd) ? saved.cwd : caller.cwd;
  return adapter.cli.history(
    installationOf({ ...saved, cwd }, caller, surroundings),
    saved.conversation,
    saved.transcript,
  );
}

export function factsOf({ facts }: Agent): Fact[] {
  const shorten = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && value.length > EXPLAINED_TEXT_CHARS
      ? `${value.slice(0, EXPLAINED_TEXT_CHARS)}…`
      : value;
  return JSON.parse(JSON.stringify(facts, shorten)) as Fact[];
}
