import { Timer } from '../../lifetime/timer';
import { processes } from '../../system/process-table';
import { isFolder } from '../../system/stalling-paths';
import type { Agent } from './agent';

// Lets a `cd` take effect.
const FOLLOW_FOLDER_MS = 100;

/** Where the agent is now: a shell moves, and anything else stays where it was started. */
export async function currentFolder({ adapter, launch, record }: Agent): Promise<string> {
  const folder = adapter.closesOnExit && launch?.pid ? await processes.folderOf(launch.pid) : null;
  return folder !== null && (await isFolder(folder).catch(() => false)) ? folder : record.identity.cwd;
}

/** A shell has no turns, so each line entered stands for one. It then reopens where the user left it. */
export function followShell(agent: Agent, entered: () => void): void {
  if (!agent.adapter.closesOnExit) return;
  const timer = new Timer(agent.scope);
  const follow = async (): Promise<void> => {
    agent.apply({ type: 'moved', cwd: await currentFolder(agent) });
    entered();
  };
  agent.scope.defer(
    agent.pane.typed.listen((input) => {
      if (input.type !== 'key' || input.key !== 'Enter') return;
      if (agent.record.guest.guestMissed) agent.apply({ type: 'shell-used' });
      timer.set(FOLLOW_FOLDER_MS, () => void follow());
    }),
  );
}
