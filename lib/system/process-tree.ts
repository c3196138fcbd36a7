import { setTimeout as delay } from 'node:timers/promises';
import type { ProcessEntry, ProcessId } from './process-entry';
import { isAlive, processes } from './process-table';
import { HOST_MARK, TREE_VARIABLE } from './tree-mark';

// A hang-up is what a closed terminal sends. The CLIs take up to two seconds to save and leave.
const ESCALATION = [
  { signal: 'SIGHUP', patienceMs: 1500 },
  { signal: 'SIGTERM', patienceMs: 1500 },
  { signal: 'SIGKILL', patienceMs: 2000 },
  // For whatever was forked while the last round was on its way.
  { signal: 'SIGKILL', patienceMs: 1000 },
] as const;
const POLL_MS = 15;

interface Tree {
  roots: ProcessId[];
  /** Which values of `TREE_VARIABLE` belong to it. */
  marked(mark: string): boolean;
}

type Census = [ProcessEntry[], Map<number, string>];
let upcoming: Promise<Census> | undefined;

/** All who ask in one turn of the loop share one look at the system. */
function census(): Promise<Census> {
  return (upcoming ??= delay(0).then(() => {
    upcoming = undefined;
    return Promise.all([processes.all(), processes.withVariable(TREE_VARIABLE)]);
  }));
}

async function members(tree: Tree): Promise<ProcessEntry[]> {
  const [table, marks] = await census();
  const others = table.filter(({ pid }) => pid !== process.pid && marks.get(pid) !== HOST_MARK);
  const found = new Set(
    others.filter(({ pid, start }) => {
      const mark = marks.get(pid);
      return (
        (mark !== undefined && tree.marked(mark)) || tree.roots.some((root) => root.pid === pid && root.start === start)
      );
    }),
  );
  // A set visits what is added to it on the way.
  for (const { pid } of found) {
    for (const entry of others) if (entry.parent === pid || entry.leader === pid) found.add(entry);
  }
  // Parents first, or a shell would print that its child was hung up on.
  return [...found].sort((a, b) => a.pid - b.pid);
}

export function signalProcess(target: ProcessId, signal: NodeJS.Signals): void {
  try {
    if (isAlive(target)) process.kill(target.pid, signal);
  } catch {
    // It has just ended, or it runs as another user.
  }
}

/** False if one of them is still there when the time is up. */
export async function untilEnded(targets: ProcessId[], patienceMs: number): Promise<boolean> {
  const deadline = performance.now() + patienceMs;
  while (targets.some(isAlive)) {
    if (performance.now() > deadline) return false;
    await delay(POLL_MS);
  }
  return true;
}

/** Ends the roots, the marked processes and all that descends from either: politely first. */
export async function endTree(tree: Tree): Promise<void> {
  let { roots } = tree;
  for (const { signal, patienceMs } of ESCALATION) {
    roots = await members({ ...tree, roots });
    if (roots.length === 0) return;
    for (const member of roots) {
      signalProcess(member, signal);
      signalProcess(member, 'SIGCONT');
    }
    await untilEnded(roots, patienceMs);
  }
}
