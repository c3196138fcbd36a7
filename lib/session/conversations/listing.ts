import { resolve } from 'node:path';
import { adapters } from '../../agents/registry';
import type { Config } from '../../config/types';
import { messageOf } from '../../errors/refusal';
import type { AgentInfo } from '../../protocol/agent-info';
import { BUILT_IN_CLIS, type BuiltInCli } from '../../protocol/clis';
import type { ConversationInfo } from '../../protocol/conversations';
import { LIMITS } from '../../protocol/limits';
import type { Caller } from '../../protocol/program';
import { findExecutable } from '../../system/executables';
import { isFolder } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import { missingFolder } from '../launch/command';
import { inheritedEnvironment } from '../launch/environment';

const TITLE_CHARS = 200;

interface ConversationQuery {
  /** Relative to the caller's folder. */
  cwd?: string;
  kind?: BuiltInCli;
}

interface ConversationList {
  /** Newest first. */
  conversations: ConversationInfo[];
  /** For each CLI that could not list its own. */
  problems: string[];
}

/** The conversations of a folder, of each CLI that is installed. */
export async function listConversations(
  query: ConversationQuery,
  caller: Caller,
  config: Config,
  agents: readonly AgentInfo[],
): Promise<ConversationList> {
  const cwd = resolve(caller.cwd, query.cwd ?? '.');
  if (!(await isFolder(cwd))) throw missingFolder('no-such-folder', cwd);
  const env = { ...inheritedEnvironment(caller.env), PWD: cwd };
  const problems: string[] = [];
  const conversationsOf = async (kind: BuiltInCli): Promise<ConversationInfo[]> => {
    const [program = kind, ...words] = config.agents[kind].command;
    const file = await findExecutable(program, caller.env.PATH, cwd);
    const found =
      file === null ? [] : await adapters[kind].cli!.conversations!({ command: [file, ...words], cwd, env });
    return found.slice(0, LIMITS.listedConversations).map(({ id, title, updatedMs }) => ({
      id,
      cli: kind,
      title: plainLine(title.trim().slice(0, 2 * TITLE_CHARS), TITLE_CHARS),
      updated: new Date(updatedMs).toISOString(),
      agent: agents.find(({ conversation }) => conversation === id)?.name ?? null,
    }));
  };
  const lists = (query.kind ? [query.kind] : BUILT_IN_CLIS).map((kind) =>
    conversationsOf(kind).catch((error: unknown) => {
      problems.push(`The conversations of ${adapters[kind].title} are not listed: ${plainLine(messageOf(error), 300)}`);
      return [];
    }),
  );
  const conversations = (await Promise.all(lists)).flat();
  return { conversations: conversations.sort((one, other) => other.updated.localeCompare(one.updated)), problems };
}
