import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { type Changes, changesOf } from '../git/changes';
import { Git } from '../git/git';
import { type Checkout, findCheckout } from '../git/repository';
import type { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import type { Environment } from '../protocol/program';
import type { Agent } from './agent';
import { type Author, findCollisions } from './collisions';

// Lets a burst of edits, or a command typed in a shell, end before git looks.
const SETTLE_MS = 500;
// After a look git rests this many times as long, so that a huge repository takes a quarter of a core at most.
const REST_FACTOR = 3;
const WRITTEN_FILES_KEPT = 500;

interface Look {
  checkout: Checkout;
  branch: string | null;
  changes: Changes;
}

const folderOf = ({ saved }: Agent): string => saved.worktree?.path ?? saved.cwd;

function realPath(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}

/** Keeps each agent's branch, changes and collisions current. git runs after an agent has acted, never on a tick. */
export class GitWatcher {
  private readonly looks = new WeakMap<Agent, Look | null>();
  private readonly due = new Set<Agent>();
  private readonly timer: Timer;
  private looking = false;

  constructor(
    private readonly agents: () => Agent[],
    private readonly scope: Scope,
  ) {
    this.timer = new Timer(scope);
  }

  watch(agent: Agent): void {
    const { scope } = agent;
    scope.defer(() => this.due.delete(agent));
    scope.defer(agent.wrote.listen((files) => this.noteWrites(agent, files)));
    scope.defer(
      agent.changed.listen((before) => {
        if (before.status !== agent.info.status && agent.info.status !== 'working') this.lookSoon(agent);
        if (before.pid !== agent.info.pid) this.compare();
      }),
    );
    this.lookSoon(agent);
  }

  lookSoon(agent: Agent): void {
    this.due.add(agent);
    if (!this.looking) this.timer.setIfIdle(SETTLE_MS, () => void this.lookAtNext());
  }

  /** Works out the collisions again, from what is known. */
  compare(): void {
    const agents = this.agents();
    const collisions = findCollisions(agents.map((agent) => this.authorOf(agent)));
    agents.forEach((agent, index) => {
      const found = collisions[index] ?? [];
      if (found.length === 0 && !agent.git.collisions?.length) return;
      agent.git.collisions = found;
      queueMicrotask(() => agent.refresh());
    });
  }

  private noteWrites(agent: Agent, files: string[]): void {
    const { saved } = agent;
    if (!saved.worktree)
      saved.written = [...new Set([...saved.written, ...files.map(realPath)])].slice(-WRITTEN_FILES_KEPT);
    this.lookSoon(agent);
  }

  /** In a worktree every change is the agent's. In a shared folder only what its tools wrote is. */
  private authorOf(agent: Agent): Author {
    const { name, saved } = agent;
    const look = this.looks.get(agent);
    if (!agent.launch || look === undefined) return { name, place: '', files: [] };
    if (look === null) return { name, place: '', files: saved.written };
    const { repository, top } = look.checkout;
    const written = new Set(saved.written.map((file) => relative(top, file)));
    return {
      name,
      place: repository,
      files: look.changes.files.filter((file) => saved.worktree !== null || written.has(file)),
    };
  }

  private async lookAtNext(): Promise<void> {
    const [agent] = this.due;
    if (!agent) return;
    const started = performance.now();
    const folder = folderOf(agent);
    // All who share the folder get the one result.
    const sharing = this.agents().filter((other) => folderOf(other) === folder);
    const writtenBefore = sharing.map(({ saved }) => saved.written);
    for (const other of sharing) this.due.delete(other);
    this.due.delete(agent);
    this.looking = true;
    // A repository that git cannot read shows as none.
    const look = await this.look(folder, sharing.find(({ saved }) => saved.worktree) ?? agent).catch(() => null);
    this.looking = false;
    if (this.scope.closed) return;
    sharing.forEach((other, index) => this.record(other, look, other.saved.written === writtenBefore[index]));
    this.compare();
    if (this.due.size > 0) this.timer.set((performance.now() - started) * REST_FACTOR, () => void this.lookAtNext());
  }

  private async look(folder: string, { saved }: Agent): Promise<Look | null> {
    const checkout = await findCheckout(new Git(folder, process.env as Environment));
    if (!checkout) return null;
    const git = new Git(checkout.top, process.env as Environment);
    return { checkout, branch: await git.branch(), changes: await changesOf(git, saved.worktree) };
  }

  private record(agent: Agent, look: Look | null, sawAllWrites: boolean): void {
    this.looks.set(agent, look);
    const { collisions = [] } = agent.git;
    agent.git = { collisions };
    if (look) {
      const { checkout, branch, changes } = look;
      agent.git = {
        collisions,
        repository: checkout.repository,
        branch,
        changes: { ...changes, files: changes.files.length },
      };
      // Once a file is committed or put back, a later change to it is somebody else's.
      const changed = new Set(changes.files);
      if (sawAllWrites)
        agent.saved.written = agent.saved.written.filter((file) => changed.has(relative(checkout.top, file)));
    }
    agent.refresh();
  }
}
