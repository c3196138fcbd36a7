import { realpath } from 'node:fs/promises';
import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../errors/refusal';
import { type Changes, changesOf } from '../../git/changes';
import type { Git } from '../../git/git';
import { standingOf } from '../../git/landing';
import { WorktreeRecords } from '../../git/records';
import { type Checkout, findCheckout } from '../../git/repository';
import { notWork } from '../../git/set-up-files';
import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import type { AgentInfo, Landing } from '../../protocol/agent-info';
import type { SessionPaths } from '../../protocol/paths';
import { isStalled, unlessStalled } from '../../system/stalling-paths';
import type { Agent } from '../agent/agent';
import type { AgentEvent } from '../agent/record';
import { CheckExpiry } from './check-expiry';
import { type Author, findCollisions } from './collisions';
import { TrialMerges } from './trial-merges';
import { backgroundGit } from './worktrees';

// Lets a burst of edits, or a command typed in a shell, end before git looks.
const SETTLE_MS = 500;
// After a look git rests this many times as long, so that a huge repository takes a quarter of a core at most.
const REST_FACTOR = 3;
// A look that takes longer may be stuck on a mount that has stalled, so the next folder does not wait for it.
const OVERTAKE_AFTER_MS = 3000;

interface Look {
  checkout: Checkout;
  branch: string | null;
  changes: Changes;
  landing: Landing | null;
  /** At the top of the checkout. */
  git: Git;
  copied: readonly string[];
}

const folderOf = ({ record }: Agent): string => record.checkout.worktree?.path ?? record.identity.cwd;

const isLate = (error: unknown): boolean => error instanceof Refusal && error.code === 'git-timed-out';

const mayHaveChangedFiles = ({ type }: AgentEvent): boolean => type === 'turn-ended' || type === 'ended';

/** Keeps each agent's branch, changes, landing and collisions current. git runs after an agent has acted, never on a tick. */
export class GitWatcher {
  private readonly looks = new WeakMap<Agent, Look | null>();
  private readonly due = new Set<Agent>();
  /** The look that is under way at each folder. */
  private readonly busyFolders = new Map<string, Promise<void>>();
  private readonly trials = new TrialMerges(
    (look) => this.agents().some((agent) => this.looks.get(agent) === look),
    () => this.compare(),
  );
  private readonly checks = new CheckExpiry((agent) => this.lookSoon(agent));
  private readonly timer: Timer;
  private readonly closing = new AbortController();

  constructor(
    private readonly agents: () => Agent[],
    private readonly paths: SessionPaths,
    scope: Scope,
  ) {
    this.timer = new Timer(scope);
    scope.defer(() => this.closing.abort());
  }

  watch(agent: Agent): void {
    const { scope } = agent;
    scope.defer(() => this.due.delete(agent));
    scope.defer(() => this.checks.forget(agent));
    scope.defer(agent.wrote.listen((files) => void this.noteWrites(agent, files)));
    scope.defer(
      agent.events.listen((event) => {
        if (mayHaveChangedFiles(event)) this.lookSoon(agent);
      }),
    );
    scope.defer(
      agent.changed.listen((before) => {
        // The user is about to look at what it has done so far.
        if (before.requests.length < agent.info.requests.length) this.lookSoon(agent);
        if (before.pid !== agent.info.pid) queueMicrotask(() => this.compare());
      }),
    );
    this.lookSoon(agent);
  }

  lookSoon(agent: Agent): void {
    this.due.add(agent);
    this.timer.setIfIdle(SETTLE_MS, () => void this.lookAtNext());
  }

  /** For when a branch has moved that others' work is measured against. */
  lookSoonAtRepository(repository: string): void {
    for (const agent of this.agents()) if (agent.info.repository === repository) this.lookSoon(agent);
  }

  /** Looks now, and resolves when the agent's row is current. For a call that has changed where its work stands. */
  async refresh(agent: Agent): Promise<void> {
    const folder = folderOf(agent);
    // A look that is under way may have begun before the change.
    while (this.busyFolders.has(folder)) await this.busyFolders.get(folder);
    await this.lookAlone(folder, agent);
    if (this.due.size > 0) this.timer.setIfIdle(SETTLE_MS, () => void this.lookAtNext());
  }

  /** Works out the collisions again, from what is known. */
  compare(): void {
    const agents = this.agents();
    const found = findCollisions(agents.map((agent) => ({ ...this.authorOf(agent), ...agent.record.rivalry })));
    agents.forEach((agent, index) => {
      const collisions = (found[index] ?? []).flatMap(({ file, agent: other }) => this.collisionOf(agent, other, file));
      if (isDeepStrictEqual(collisions, agent.record.checkout.collisions)) return;
      agent.apply({ type: 'collisions-found', collisions });
    });
  }

  /** While its trial merge runs, a collision stays as it was, and a new one is not shown yet. */
  private collisionOf(agent: Agent, otherName: string, file: string): AgentInfo['collisions'] {
    const other = this.agents().find(({ name }) => name === otherName);
    const [ours, theirs] = [this.looks.get(agent), other && this.looks.get(other)];
    const isApart = ours && theirs && ours.checkout.top !== theirs.checkout.top;
    const outcome = isApart ? this.trials.between(ours, theirs) : null;
    if (outcome !== 'pending') return [{ file, agent: otherName, conflicts: outcome?.includes(file) ?? null }];
    return agent.record.checkout.collisions.filter((known) => known.file === file && known.agent === otherName);
  }

  private async noteWrites(agent: Agent, named: string[]): Promise<void> {
    const files: string[] = [];
    for (const file of named) files.push(await unlessStalled(file, () => realpath(file)).catch(() => file));
    if (agent.scope.closed) return;
    if (files.length > 0) agent.apply({ type: 'files-written', files });
    this.lookSoon(agent);
  }

  /** In a worktree every change is the agent's. In a shared folder only what its tools wrote is. */
  private authorOf(agent: Agent): Author {
    const { name } = agent;
    const { worktree, written } = agent.record.checkout;
    const look = this.looks.get(agent);
    if (!agent.launch || look === undefined) return { name, place: '', files: [] };
    if (look === null) return { name, place: '', files: written };
    const { repository, top } = look.checkout;
    const own = new Set(written.map((file) => relative(top, file)));
    return { name, place: repository, files: look.changes.files.filter((file) => worktree !== null || own.has(file)) };
  }

  private async lookAtNext(): Promise<void> {
    const agent = [...this.due].find((each) => !this.busyFolders.has(folderOf(each)));
    if (!agent) return;
    const next = (): void => void this.lookAtNext();
    const started = performance.now();
    this.timer.set(OVERTAKE_AFTER_MS, next);
    await this.lookAlone(folderOf(agent), agent);
    const tookMs = Math.min(performance.now() - started, OVERTAKE_AFTER_MS);
    if (this.due.size > 0) this.timer.set(tookMs * REST_FACTOR, next);
    else this.timer.cancel();
  }

  private lookAlone(folder: string, agent: Agent): Promise<void> {
    const looking = this.lookAt(folder, agent).finally(() => this.busyFolders.delete(folder));
    this.busyFolders.set(folder, looking);
    return looking;
  }

  /** All who share the folder get the one result. */
  private async lookAt(folder: string, first: Agent): Promise<void> {
    const sharing = this.agents().filter((other) => folderOf(other) === folder);
    const writtenBefore = sharing.map(({ record }) => record.checkout.written);
    for (const agent of [first, ...sharing]) this.due.delete(agent);
    let look: Look | null = null;
    try {
      look = await this.look(folder, sharing.find(({ record }) => record.checkout.worktree) ?? first);
      if (look) await this.checks.look(sharing, look.git);
    } catch (error) {
      // What is known of a folder that does not answer stays. A repository that git cannot read shows as none.
      if (isStalled(error) || isLate(error) || this.closing.signal.aborted) return;
    }
    sharing.forEach((agent, index) => this.record(agent, look, agent.record.checkout.written === writtenBefore[index]));
    this.compare();
  }

  private async look(folder: string, { record, name }: Agent): Promise<Look | null> {
    const checkout = await findCheckout(backgroundGit(folder, this.paths, this.closing.signal));
    if (!checkout) return null;
    const git = backgroundGit(checkout.top, this.paths, this.closing.signal);
    const place = { checkout, git, branch: await git.branch() };
    const { worktree } = record.checkout;
    if (!worktree) return { ...place, copied: [], changes: await changesOf(git, null), landing: null };
    const saved = await new WorktreeRecords(this.paths.home).of(git, worktree, name);
    return { ...place, copied: await notWork(saved), ...(await standingOf(git, saved)) };
  }

  private record(agent: Agent, look: Look | null, sawAllWrites: boolean): void {
    this.looks.set(agent, look);
    if (!look) return agent.apply({ type: 'git-looked', git: null });
    const { checkout, branch, changes } = look;
    const size = { ...changes, files: changes.files.length };
    const landing = agent.record.checkout.worktree && look.landing;
    agent.apply({ type: 'git-looked', git: { repository: checkout.repository, branch, changes: size, landing } });
    const changed = new Set(changes.files);
    const files = agent.record.checkout.written.filter((file) => !changed.has(relative(checkout.top, file)));
    if (sawAllWrites && files.length > 0) agent.apply({ type: 'files-settled', files });
  }
}
