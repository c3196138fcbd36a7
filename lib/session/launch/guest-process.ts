// Which program has a shell pane's terminal. Screen text never decides that: the process table does.
import { BUILT_IN_CLIS } from '../../protocol/clis';
import type { ProcessEntry } from '../../system/process-entry';
import { living, processes } from '../../system/process-table';

// Packages name their binaries "claude.exe" and ".opencode", on every system.
const CLI_PROCESS = new RegExp(`^\\.?(${BUILT_IN_CLIS.join('|')})(\\.exe)?$`);

/** That process, if it is in the foreground of this shell's terminal. */
export async function processInFront(shellPid: number, pid: number): Promise<ProcessEntry | null> {
  const [[entry], foreground] = await Promise.all([processes.some([pid]), processes.foregroundOf(shellPid)]);
  return entry?.group === foreground ? entry : null;
}

/** Whether another program stands between the shell and this process. It may be a sandbox, which a resume would lack. */
export async function isWrapped(shellPid: number, { pid, parent }: ProcessEntry): Promise<boolean> {
  if (pid !== shellPid && parent !== shellPid) return true;
  return (await processes.confinementOf(pid)) !== (await processes.confinementOf(shellPid));
}

export async function placeOf(guest: ProcessEntry): Promise<'in-front' | 'suspended' | 'gone'> {
  const foreground = await processes.foregroundOf(guest.pid);
  if ((await living([guest])).length === 0) return 'gone';
  return foreground === guest.group ? 'in-front' : 'suspended';
}

/** Cheap enough to ask before each key. */
export function hasEnded({ pid }: ProcessEntry): boolean {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
}

/** The name of an agent CLI that runs in the foreground of this shell, followed or not. */
export async function cliInFront(shellPid: number): Promise<string | null> {
  const foreground = await processes.foregroundOf(shellPid);
  const candidates = foreground === shellPid ? await processes.some([shellPid]) : await processes.all();
  const names = candidates.filter(({ group }) => group === foreground).map(({ name }) => CLI_PROCESS.exec(name)?.[1]);
  return names.find((name) => name !== undefined) ?? null;
}
