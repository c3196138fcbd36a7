import { EXIT, Refusal } from '../errors/refusal';
import { wordForShell } from '../errors/shell-advice';
import { findAgent } from '../protocol/find-agent';
import type { SessionPaths } from '../protocol/paths';
import { call, listAgents } from './client';
import { agentList } from './command';
import { print, warn } from './output';

/** The agents in "api,web", each once. A name that no agent has refuses the whole list, unless it is among `others`. */
export async function checkedList(
  paths: SessionPaths,
  word: string,
  others: () => Promise<string[]> | string[] = () => [],
): Promise<string[]> {
  const names = agentList(word);
  // The host checks a single name itself.
  if (names.length <= 1) return [names[0] ?? word];
  const [agents, allowed] = [await listAgents(paths), await others()];
  return [...new Set(names.map((name) => (allowed.includes(name) ? name : findAgent(agents, name).name)))];
}

/** Each word that means a worktree with no agent. */
export async function leftOverNames(paths: SessionPaths): Promise<string[]> {
  const found = await call(paths, 'worktrees', {});
  return found.filter(({ state }) => state === 'left-over').flatMap(({ name, id, path }) => [name, id, path]);
}

/** Makes a call for each agent and prints its message. One that is refused does not stop the rest. Resolves to the exit code. */
export async function forEachAgent(
  names: string[],
  order: 'at once' | 'in turn',
  act: (agent: string) => Promise<{ message: string }>,
): Promise<number> {
  let code: number = EXIT.done;
  const actAndTell = async (agent: string): Promise<void> => {
    try {
      print((await act(agent)).message);
    } catch (error) {
      if (!(error instanceof Refusal) || names.length === 1) throw error;
      warn(`${agent}: ${wordForShell(error)}`);
      code = Math.max(code, error.exitCode);
    }
  };
  if (order === 'at once') await Promise.all(names.map(actAndTell));
  else for (const name of names) await actAndTell(name);
  return code;
}
