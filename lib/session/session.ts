import { Refusal } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import type { Placement } from '../panes/layout/layout';
import type { Pane } from '../panes/pane';
import { TiledPanes } from '../panes/tiled-panes';
import type { SessionEvent } from '../protocol/agent-info';
import { findAgent } from '../protocol/find-agent';
import type { Caller } from '../protocol/program';
import type { SavedState } from '../store/state';
import { JournalFile } from '../system/journal-file';
import { isFolder } from '../system/stalling-paths';
import { Agent } from './agent/agent';
import { AgentFiles } from './agent/agent-files';
import { followTitle } from './agent/conversation-title';
import { watchDeadline } from './agent/deadline';
import { clearModesAfterGuests } from './agent/guest-modes';
import { canTakeOver } from './agent/handover';
import { type AgentOrder, checkName, newRecord, planModeOf, withNumber } from './agent/new-agent';
import { runQueue } from './agent/queue-runner';
import { type AgentEvent, type AgentRecord, readRecord } from './agent/record';
import { followShell } from './agent/shell-folder';
import { cleanPrompt } from './agent/typing';
import { GitWatcher } from './checkout/git-watcher';
import { PullRequestWatcher } from './checkout/pull-request-watcher';
import { sweepTrash } from './checkout/trash-sweeper';
import { leaveWorktree, type Placed, withWorktree } from './checkout/worktrees';
import { checkConfiguredOrder } from './launch/cli-settings';
import { installationOf, missingFolder } from './launch/command';
import { resumeAgents } from './launch/resume';
import { watchService } from './project/service-watcher';
import { PromptMemory } from './prompt-memory';
import { RepositoryTabs } from './placement';
import type { SessionServices, Work } from './services';
import { Sleeper } from './sleep/sleeper';
import { StateSaver } from './state-saver';
import { Timeline } from './timeline';
import type { SessionHandover, Takeover } from './takeover';
import { SessionTurns } from './turns/session-turns';
import { SessionUsage } from './usage/session-usage';

// 128 plus SIGHUP, SIGKILL and SIGTERM: the system ended it, and the user did not close it.
const ENDED_FROM_OUTSIDE = [129, 137, 143];

/** The agents of one workspace, and their places. */
export class Session {
  readonly panes: TiledPanes;
  readonly state: StateSaver;
  readonly git: GitWatcher;
  readonly turns: SessionTurns;
  readonly usage: SessionUsage;
  readonly timeline: Timeline;
  readonly prompts: PromptMemory;
  readonly pullRequests = new PullRequestWatcher();
  readonly events = new Signal<SessionEvent>();
  /** The user has left the last shell. */
  readonly emptied = new Signal();
  /** The descriptors or the environments that a next host would need have changed. */
  readonly handoverChanged = new Signal();
  private readonly scope = new Scope();
  /** Outlives `scope`, for the last save. */
  private readonly notesScope = new Scope();
  private readonly repositoryTabs: RepositoryTabs;
  private readonly files = new Map<Agent, AgentFiles>();
  private readonly sleepers = new WeakMap<Agent, Sleeper>();
  /** Records that hold a name while their agent is not added yet, as when its worktree is being made. */
  private readonly arriving = new Set<AgentRecord>();

  constructor(
    saved: SavedState,
    readonly services: SessionServices,
    takeover: Takeover | null = null,
  ) {
    this.panes = new TiledPanes({ scrollback: services.config.scrollback }, saved.layout);
    this.state = new StateSaver(saved, () => ({ agents: this.agents, layout: this.panes.save() }), services);
    this.git = new GitWatcher(() => this.agents, services.paths, this.scope);
    this.timeline = new Timeline(services.paths, this.notesScope);
    this.prompts = new PromptMemory(services.paths, this.notesScope);
    this.repositoryTabs = new RepositoryTabs(() => this.agents, services.paths);
    this.turns = new SessionTurns(services, this.state);
    this.usage = new SessionUsage(services, this.state, this.scope);
    this.restore(saved, takeover);
    this.scope.defer(this.panes.layoutChanged.listen(() => this.state.saveSoon()));
    sweepTrash(services, this.scope);
  }

  /** In the order they were added. */
  get agents(): Agent[] {
    return [...this.files.keys()];
  }

  get handover(): SessionHandover {
    return Object.fromEntries(this.agents.flatMap(({ id, handover }) => (handover ? [[id, handover]] : [])));
  }

  find(wanted: string, byPrefix = false): Agent {
    return findAgent(this.agents, wanted, byPrefix);
  }

  filesOf(agent: Agent): AgentFiles | undefined {
    return this.files.get(agent);
  }

  /** Only an agent CLI has one. */
  sleeperOf(agent: Agent): Sleeper | undefined {
    return this.sleepers.get(agent);
  }

  configChanged(): void {
    this.usage.configChanged();
    for (const agent of this.agents) this.sleeperOf(agent)?.schedule();
  }

  resume(caller: Caller): Promise<void> {
    return resumeAgents(this.agents, this.panes.visible(), caller);
  }

  /** Resolves once the agent is launched. After a refusal, or if the work is cancelled, nothing of it is left. */
  async add(order: AgentOrder, placement: Placement, work: Work): Promise<Agent> {
    const { caller, signal } = work;
    const prompt = order.prompt?.trim() ? cleanPrompt(order.prompt) : null;
    checkConfiguredOrder(order, this.services.config);
    const ordered = newRecord(order, caller, this.records());
    let placed: Placed | undefined;
    let agent: Agent | undefined;
    this.arriving.add(ordered);
    try {
      const { cwd } = ordered.identity;
      if (!(await isFolder(cwd))) throw missingFolder('no-such-folder', cwd);
      await installationOf(ordered.identity, caller, this.services);
      if (prompt !== null) await this.usage.budgets.refuseIfDayIsSpent();
      if (order.worktree) placed = await withWorktree(ordered, order.worktree, work, this.services);
      const place = await this.repositoryTabs.place(placed?.record ?? ordered, placement);
      signal.throwIfAborted();
      if (this.scope.closed) throw new Refusal('shutting-down', 'nsq is shutting down.');
      agent = this.adopt(withNumber(placed?.record ?? ordered, this.records()), 'new', place);
      this.arriving.delete(ordered);
      const [first, second] = [planModeOf(order).command ?? null, prompt].filter((text) => text !== null);
      if (first !== undefined) agent.apply({ type: 'first-prompt-given', prompt: first });
      if (second !== undefined) agent.apply({ type: 'prompt-queued', prompt: second, agentIsDown: false });
      await agent.start(caller, { signal });
      return agent;
    } catch (error) {
      if (agent) await this.remove(agent);
      await placed?.takeBack();
      throw error;
    } finally {
      this.arriving.delete(ordered);
    }
  }

  rename(agent: Agent, name: string): void {
    const others = this.records().filter((record) => record !== agent.record);
    checkName(name, others);
    agent.apply({ type: 'renamed', name });
    this.git.compare();
  }

  async remove(agent: Agent): Promise<void> {
    await agent.close();
    const files = this.files.get(agent);
    if (!files || this.scope.closed) return;
    this.files.delete(agent);
    const filesRemoved = this.turns
      .forget(agent)
      .then(() => files.remove())
      .catch((error: unknown) => this.services.log(error));
    this.panes.close(agent.id);
    this.handoverChanged.emit();
    this.timeline.add(agent, ['removed']);
    this.prompts.forget(agent);
    this.events.emit({ type: 'removed', agent: agent.info });
    this.git.compare();
    const worktreeLeft = leaveWorktree(agent, this.services.paths).catch((error: unknown) => this.services.log(error));
    await Promise.all([this.state.save(), filesRemoved, worktreeLeft, this.usage.forget(agent)]);
  }

  /** Resolves when all that is known now is on disk. */
  async saveEverything(): Promise<void> {
    await Promise.all([
      this.turns.caughtUp(this.agents),
      this.usage.catchUp(this.agents),
      this.timeline.save(),
      this.prompts.save(),
    ]);
    await this.state.save();
  }

  /** Ends every process and saves everything. `bySignal` says that the system, not the user, asked. */
  async shutDown(bySignal: boolean): Promise<void> {
    this.scope.close();
    if (bySignal) for (const agent of this.agents) agent.apply({ type: 'system-shutting-down' });
    // First as it is, since the system may not wait for the agents to end.
    const saved = this.state.freeze(bySignal);
    // Screens too, before a program that is told to leave clears its own.
    await Promise.all([saved, ...[...this.files.values()].map(async ({ screen }) => screen?.close('saved'))]);
    await Promise.all(this.agents.map((agent) => agent.close()));
    await Promise.all([this.turns.close(), this.usage.close(), this.timeline.save(), this.prompts.save()]);
    this.notesScope.close();
    await this.state.close();
  }

  /** Those of its agents, and of the agents that are being added. */
  records(): AgentRecord[] {
    return [...this.agents.map(({ record }) => record), ...this.arriving];
  }

  private restore(saved: SavedState, takeover: Takeover | null): void {
    // A pane is resized only once it has its process again.
    const releaseSizes = takeover ? this.panes.holdSizes() : null;
    const pasts = saved.agents.map((onDisk) => takeover?.read(onDisk, this.panes.open(onDisk.id)) ?? null);
    const records = saved.agents.map((onDisk, index) => pasts[index]?.record ?? readRecord(onDisk));
    for (const [index, record] of records.entries()) {
      const past = pasts[index];
      const origin = past && canTakeOver(past) ? 'taken-over' : 'saved';
      const agent = this.adopt(withNumber(record, [...records, ...this.records()]), origin);
      if (past) takeover?.continue(agent, past);
    }
    takeover?.finish();
    releaseSizes?.();
    this.panes.prune();
    for (const [index, [agent, { screen }]] of [...this.files].entries()) {
      this.attempt(() => (pasts[index] ? screen?.catchUp() : screen?.restore()));
      if (!pasts[index]) this.attempt(() => this.sleeperOf(agent)?.restoreScreen());
      agent.leaveNote();
    }
  }

  private keepJournal(pane: Pane): void {
    const file = this.services.canBeTakenOver && !pane.handle ? JournalFile.create(this.services.paths.scratch) : null;
    if (file) pane.keepJournal(file);
  }

  private adopt(record: AgentRecord, origin: 'new' | 'saved' | 'taken-over', placement?: Placement): Agent {
    const agent = new Agent(record, origin, this.panes.open(record.identity.id, placement), this.services);
    this.keepJournal(agent.pane);
    agent.scope.defer(agent.pane.exited.listen(() => this.handoverChanged.emit()));
    const files = new AgentFiles(agent, this.services.paths);
    this.files.set(agent, files);
    this.events.emit({ type: 'added', agent: agent.info });
    if (files.screen) this.state.follow(files.screen.saver, agent.scope);
    agent.scope.defer(agent.changed.listen(() => this.events.emit({ type: 'changed', agent: agent.info })));
    agent.scope.defer(agent.events.listen((event) => this.follow(agent, event)));
    watchDeadline(agent);
    followTitle(agent);
    clearModesAfterGuests(agent, (error) => this.services.log(error));
    runQueue(agent, () => this.state.save());
    this.git.watch(agent);
    this.turns.watch(agent);
    this.usage.watch(agent);
    if (agent.adapter.cli) this.sleepers.set(agent, new Sleeper(agent, files.folder, this.services, this.prompts));
    this.timeline.watch(agent);
    this.prompts.watch(agent);
    if (origin === 'new') this.timeline.add(agent, ['added', `${record.identity.kind} in ${record.identity.cwd}`]);
    if (origin === 'saved' && agent.record.attention.note !== null && agent.turn?.outcome === 'cut-off')
      this.timeline.add(agent, ['cut off']);
    this.pullRequests.watch(agent);
    watchService(agent, (error) => this.services.log(error));
    followShell(agent, () => this.git.lookSoon(agent));
    return agent;
  }

  private follow(agent: Agent, event: AgentEvent): void {
    // The conversation is the one thing that a crash must not cost.
    if (event.type === 'conversation-reported') void this.state.save();
    // Its ledger has that already.
    else if (event.type !== 'usage-counted') this.state.saveSoon();
    if (event.type === 'launched' || event.type === 'guest-launched') this.handoverChanged.emit();
    if (event.type === 'ended' && event.by === 'exit') void this.closeIfLeft(agent, event.code);
  }

  private async closeIfLeft(agent: Agent, code: number): Promise<void> {
    if (!agent.adapter.closesOnExit || ENDED_FROM_OUTSIDE.includes(code)) return;
    this.state.rememberBriefly();
    await this.remove(agent);
    if (this.records().length === 0) this.emptied.emit();
  }

  private attempt(job: () => void): void {
    try {
      job();
    } catch (error) {
      this.services.log(error);
    }
  }
}
