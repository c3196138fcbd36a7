import { existsSync } from 'node:fs';
import { Timer } from '../lifetime/timer';
import type { AgentInfo } from '../protocol/agent-info';
import type { Caller } from '../protocol/program';
import { processes } from '../system/process-table';
import type { Agent } from './agent';
import type { Placement, Session } from './session';

// Lets a `cd` take effect.
const FOLLOW_FOLDER_MS = 100;

/** Where the agent is now: a shell moves, and anything else stays where it was started. */
async function currentFolder({ adapter, launch, saved }: Agent): Promise<string> {
  const folder = adapter.closesOnExit && launch ? await processes.folderOf(launch.pid) : null;
  return folder !== null && existsSync(folder) ? folder : saved.cwd;
}

/** Opens the user's shell in the folder of `near`, or else in the caller's. */
export async function openShell(
  session: Session,
  near: Agent | null,
  placement: Placement,
  caller: Caller,
): Promise<AgentInfo> {
  const folders = [near && (await currentFolder(near)), caller.cwd, caller.env.HOME];
  const cwd = folders.find((folder) => folder && existsSync(folder)) ?? '/';
  return (await session.add({ kind: 'shell', cwd }, caller, placement)).info;
}

/** A shell has no turns, so each line entered stands for one. It then reopens where the user left it. */
export function followShell(agent: Agent, entered: () => void): void {
  if (!agent.adapter.closesOnExit) return;
  const timer = new Timer(agent.scope);
  const follow = async (): Promise<void> => {
    agent.saved.cwd = await currentFolder(agent);
    agent.refresh();
    entered();
  };
  agent.scope.defer(
    agent.pane.typed.listen((input) => {
      if (input.type === 'key' && input.key === 'Enter') timer.set(FOLLOW_FOLDER_MS, () => void follow());
    }),
  );
}
