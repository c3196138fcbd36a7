import { setTimeout as delay } from 'node:timers/promises';
import type { ProcessEntry, ProcessId } from './process-entry';
import { hasProc, isPidInUse, living, processes } from './process-table';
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
// Only the table tells a zombie from a living process, and without /proc each look at it starts a ps.
const POLLS_FOR_EACH_LOOK = hasProc ? 1 : 16;

// The first program to need one of these starts it, and from then on it serves all that the user does.
const SHARED_DAEMON =
  /^(tmux.*|screen|zellij|ssh|ssh-agent|gpg-agent|dirmngr|keyboxd|scdaemon|git-credential.*|dbus-daemon|watchman|adb|sccache|emacs.*)$/i;
// A pane never has these, so a process that does was started inside one of those daemons.
const MULTIPLEXER_VARIABLES = ['TMUX', 'STY', 'ZELLIJ'];

interface Tree {
  roots: ProcessId[];
  /** A root that may have ended a moment ago. What is left in its session or its group belongs to the tree. */
  leader?: number;
  /** Which values of `TREE_VARIABLE` belong to it. */
  marked(mark: string): boolean;
}

type Census = [ProcessEntry[], Awaited<ReturnType<typeof processes.variables>>];
let upcoming: Promise<Census> | undefined;

/** All who ask in one turn of the loop share one look at the system. */
function census(): Promise<Census> {
  upcoming ??= delay(0).then(() => {
    upcoming = undefined;
    return Promise.all([processes.all(), processes.variables([TREE_VARIABLE, ...MULTIPLEXER_VARIABLES])]);
  });
  return upcoming;
}

const isLedBy = (pid: number | undefined, { leader, group }: ProcessEntry): boolean => leader === pid || group === pid;

/** Those, with their children and the members of the sessions and groups that they lead, and so on. */
function withDescendants(ancestors: ProcessEntry[], table: ProcessEntry[]): Set<ProcessEntry> {
  const found = new Set(ancestors);
  // A set visits what is added to it on the way.
  for (const { pid } of found) {
    for (const entry of table) if (entry.parent === pid || isLedBy(pid, entry)) found.add(entry);
  }
  return found;
}

/** The bytes that each of these holds, with all that descends from it. */
export async function memoryOfTrees(roots: number[]): Promise<Map<number, number>> {
  if (roots.length === 0) return new Map();
  const table = await processes.all();
  const trees = table
    .filter(({ pid }) => roots.includes(pid))
    .map((root) => [...withDescendants([root], table)].map(({ pid }) => pid));
  const bytes = await processes.memoryOf(trees.flat());
  return new Map(trees.map((pids) => [pids[0]!, pids.reduce((sum, pid) => sum + (bytes.get(pid) ?? 0), 0)]));
}

/** The members of the session and of the group that this process leads, or led. */
export async function ledBy(pid: number): Promise<ProcessEntry[]> {
  return (await processes.all()).filter((entry) => isLedBy(pid, entry));
}

/** What `endTree` would end, and the daemons that it would spare. */
export async function survey(tree: Tree): Promise<{ members: ProcessEntry[]; daemons: ProcessEntry[] }> {
  const [table, variables] = await census();
  const markOf = ({ pid }: ProcessEntry): string | undefined => variables.get(pid)?.[TREE_VARIABLE];
  const isRoot = (entry: ProcessEntry): boolean =>
    isLedBy(tree.leader, entry) || tree.roots.some(({ pid, start }) => pid === entry.pid && start === entry.start);
  const isMarked = (entry: ProcessEntry): boolean => {
    const mark = markOf(entry);
    return mark !== undefined && tree.marked(mark);
  };
  const isInMultiplexer = ({ pid }: ProcessEntry): boolean =>
    MULTIPLEXER_VARIABLES.some((name) => variables.get(pid)?.[name] !== undefined);

  const others = table.filter((entry) => entry.pid !== process.pid && markOf(entry) !== HOST_MARK);
  const descendants = withDescendants(others.filter(isRoot), others);
  const orphans = others.filter((entry) => isMarked(entry) && !descendants.has(entry));
  const daemons = orphans.filter(
    ({ name, parent }) => SHARED_DAEMON.test(name) && !orphans.some(({ pid }) => pid === parent),
  );
  const spared = withDescendants([...daemons, ...orphans.filter(isInMultiplexer)], others);
  const members = [...withDescendants([...descendants, ...orphans], others)].filter((entry) => !spared.has(entry));
  // Parents first, or a shell would print that its child was hung up on.
  return { members: members.sort((a, b) => a.pid - b.pid), daemons };
}

/** Sends each signal to those that have not ended. */
export async function signalProcesses(targets: ProcessId[], ...signals: NodeJS.Signals[]): Promise<void> {
  for (const { pid } of await living(targets)) {
    try {
      for (const signal of signals) process.kill(pid, signal);
    } catch {
      // It has just ended, or it runs as another user.
    }
  }
}

/** False if one of them is still there when the time is up. */
export async function untilEnded(targets: ProcessId[], patienceMs: number): Promise<boolean> {
  const deadline = performance.now() + patienceMs;
  for (let poll = 1; targets.some(({ pid }) => isPidInUse(pid)); poll++) {
    const isLate = performance.now() > deadline;
    if ((isLate || poll % POLLS_FOR_EACH_LOOK === 0) && (await living(targets)).length === 0) break;
    if (isLate) return false;
    await delay(POLL_MS);
  }
  return true;
}

/**
 * Ends the roots, the marked processes and all that descends from either: politely first. A shared daemon, such as a
 * tmux server, is spared with all that runs in it. Resolves to those daemons.
 */
export async function endTree(tree: Tree): Promise<ProcessEntry[]> {
  let { members, daemons } = await survey(tree);
  for (const { signal, patienceMs } of ESCALATION) {
    if (members.length === 0) break;
    await signalProcesses(members, signal, 'SIGCONT');
    await untilEnded(members, patienceMs);
    ({ members, daemons } = await survey({ ...tree, roots: members }));
  }
  return daemons;
}
