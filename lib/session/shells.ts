import { existsSync } from 'node:fs';
import type { AgentInfo } from '../protocol/agent-info';
import type { Caller } from '../protocol/program';
import type { Agent } from './agent';
import type { Placement, Session } from './session';
import { currentFolder } from './shell-folder';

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
