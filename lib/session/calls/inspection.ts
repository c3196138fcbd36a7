import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import type { Fact } from '../../status/facts';
import { historyOf } from '../conversations/reading';
import { count, defineCall, noArgs, nothingGuarded, oneAgent } from './call';

// A fact can hold a whole file, and these go into bug reports.
const EXPLAINED_TEXT_CHARS = 200;

export const list = defineCall({
  args: noArgs,
  effect: 'reads',
  needs: nothingGuarded,
  run: (_args, { session }) => session.agents.map(({ info }) => info),
});

/** The one agent that a name, an id or a prefix of either means. */
export const find = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  run: ({ agent }, { session }) => session.find(agent, true).info,
});

export const peek = defineCall({
  args: z.strictObject({ agent: z.string(), lines: z.optional(count) }),
  effect: 'reads',
  needs: nothingGuarded,
  run: ({ agent, lines }, { session }) => session.find(agent, true).pane.text(lines),
});

export const last = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  run({ agent }, { session }) {
    const { name, record, cli } = session.find(agent);
    const { lastMessage } = record.conversation;
    if (lastMessage !== null) return lastMessage;
    if (cli) throw new Refusal('no-message-yet', `${name} has reported no final message.`, { agent: name });
    throw new Refusal('reports-no-messages', `${name} is not an agent CLI, so it reports no messages.`, {
      agent: name,
    });
  },
});

export const log = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  run: ({ agent }, { session }) => session.filesOf(session.find(agent))?.requests.read() ?? [],
});

function shorten(_key: string, value: unknown): unknown {
  const isLong = typeof value === 'string' && value.length > EXPLAINED_TEXT_CHARS;
  return isLong ? `${value.slice(0, EXPLAINED_TEXT_CHARS)}…` : value;
}

export const explain = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  run({ agent }, { session }) {
    const { info, facts } = session.find(agent);
    return { agent: info, facts: JSON.parse(JSON.stringify(facts, shorten)) as Fact[] };
  },
});

export const history = defineCall({
  args: oneAgent,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  run: ({ agent }, { session, caller }) => historyOf(session.find(agent), caller, session.services),
});
