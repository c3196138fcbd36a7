import pLimit from 'p-limit';
import * as z from 'zod/mini';
import { messageOf, wrongUsage } from '../../errors/refusal';
import { BUILT_IN_CLIS } from '../../protocol/clis';
import type { Match } from '../../protocol/conversations';
import { LIMITS } from '../../protocol/limits';
import { expressionPattern, literalPattern } from '../../text/search';
import type { Agent } from '../agent/agent';
import { listConversations } from '../conversations/listing';
import { readConversation } from '../conversations/reading';
import { findMatches, type Passage, passageOf, passageOfPane } from '../conversations/search';
import { defineCall, findAll, nothingGuarded, optionalFlag, optionalText, words } from './call';

// OpenCode is started once for each conversation that it is asked for.
const AGENTS_AT_A_TIME = 2;
const MAX_CONTEXT_LINES = 100;

export const conversations = defineCall({
  args: z.strictObject({ cwd: optionalText, kind: z.optional(z.enum(BUILT_IN_CLIS)) }),
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  run(query, { session, caller }) {
    const agents = session.agents.map(({ info }) => info);
    return listConversations(query, caller, session.services.config, agents);
  },
});

function patternOf(text: string, regex: boolean): RegExp {
  if (text === '') throw wrongUsage('There is no text to search for.');
  if (text.length > LIMITS.searchLength) throw wrongUsage(`A search takes up to ${LIMITS.searchLength} characters.`);
  if (text.includes('\n')) throw wrongUsage('A search finds text within one line. Give one line of it.');
  return regex ? expressionPattern(text) : literalPattern(text);
}

/** Searches the conversation of each agent that has one, and the pane of each other. */
export const search = defineCall({
  args: z.strictObject({
    text: z.string(),
    regex: optionalFlag,
    /** All of them, if not given. */
    agents: z.optional(words),
    context: z.optional(z.int().check(z.gte(0), z.lte(MAX_CONTEXT_LINES))),
  }),
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run({ text, regex = false, agents, context = 0 }, { session, caller, signal }) {
    const pattern = patternOf(text, regex);
    const problems: string[] = [];
    const passagesOf = async (agent: Agent): Promise<Passage[]> => {
      const pane = async (): Promise<Passage[]> => [await passageOfPane(agent.pane.screen.freeze())];
      if (agent.info.conversation === null) return pane();
      try {
        const { entries } = await readConversation(agent, caller, session.services);
        // A shell has its own scrollback, beside the conversation of its guest.
        return [...entries.map(passageOf), ...(agent.adapter.cli ? [] : await pane())];
      } catch (error) {
        problems.push(`Only the pane of ${agent.name} was searched. ${messageOf(error)}`);
        return pane();
      }
    };
    const matchesOf = async (agent: Agent): Promise<Match[]> => {
      if (agent.scope.closed) return [];
      const { matches, hasMore } = await findMatches(await passagesOf(agent), { pattern, context, signal });
      if (hasMore) problems.push(`${agent.name} has more matches than the latest ${LIMITS.matches}, which are shown.`);
      return matches.map((match) => ({ agent: agent.name, ...match }));
    };
    const limit = pLimit(AGENTS_AT_A_TIME);
    const targets = agents ? findAll(session, agents) : session.agents;
    const found = await Promise.all(targets.map((agent) => limit(matchesOf, agent)));
    return { matches: found.flat(), problems };
  },
});
