import { Refusal } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { TiledPanes } from '../panes/tiled-panes';
import type { AgentEvent } from '../protocol/agent-info';
import type { Args } from '../protocol/calls';
import { findAgent } from '../protocol/find-agent';
import type { Caller } from '../protocol/program';
import type { SavedAgent, SavedState } from '../store/state';
import { Agent } from './agent';
import type { Phase } from './agent-core';
import { AgentFiles } from './agent-files';
import { watchDeadline } from './dangerous';
import { GitWatcher } from './git-watcher';
import { installationOf } from './installation';
import { checkName, newAgent } from './new-agent';
import { runQueue } from './prompt-queue';
import { restoredPhase, resumeAgents } from './resume';
import { cleanPrompt } from './sending';
import { followShell } from './shell-folder';
import { StateKeeper } from './state-keeper';
import type { Surroundings } from './surroundings';
import { giveWorktree, takeBackWorktree } from './worktrees';

export type Placement = Parameters<TiledPanes['open']>[1];

// 128 plus SIGHUP, SIGKILL and SIGTERM: the system ended it, and the user did not close it.
const ENDED_FROM_OUTSIDE = [129, 137, 143];

/** The agents of one workspace, and their places. */
export class Session {
  readonly panes: TiledPanes;
  readonly keeper: StateKeeper;
  readonly git: GitWatcher;
  readonly events = new Signal<AgentEvent>();
  /** The user has left the last shell. */
  readonly emptied = new Signal();
  private readonly scope = new Scope();
  private readonly files = new Map<Agent, AgentFiles>();
  /** Agents that hold a name and are not added yet, since their worktree is being made. */
  private readonly arriving = new Set<SavedAgent>();

  constructor(
    state: SavedState,
    readonly surroundings: Surroundings,
  ) {
    this.panes = new TiledPanes({ scrollback: surroundings.config.scrollback }, state.layout);
    this.keeper = new StateKeeper(surroundings.paths, () => ({
      agents: this.agents.map(({ saved }) => saved),
      layout: this.panes.save(),
    }));
    this.git = new GitWatcher(() => this.agents, this.scope);
    for (const saved of state.agents) {
      saved.queueHeld ||= saved.queue.length > 0;
      this.adopt(saved, restoredPhase(saved));
    }
    this.panes.prune();
    for (const files of this.files.values()) this.attempt(() => files.restoreScreen());
    this.scope.defer(this.panes.layoutChanged.listen(() => this.keeper.saveSoon()));
  }

  /** In the order they were added. */
  get agents(): Agent[] {
    return [...this.files.keys()];
  }

  find(wanted: string, byPrefix = false): Agent {
    return findAgent(this.agents, wanted, byPrefix);
  }

  filesOf(agent: Agent): AgentFiles | undefined {
    return this.files.get(agent);
  }

  resume(caller: Caller): Promise<void> {
    return resumeAgents(this.agents, this.panes.visible(), caller);
  }

  /** Resolves once the agent is launched. After a refusal nothing of it is left. */
  async add(order: Args<'run'>, caller: Caller, placement?: Placement): Promise<Agent> {
    const prompt = order.prompt?.trim() ? cleanPrompt(order.prompt) : null;
    const saved = newAgent(order, caller, this.records());
    installationOf(saved, caller, this.surroundings);
    let agent: Agent | undefined;
    this.arriving.add(saved);
    try {
      if (order.worktree) await giveWorktree(saved, order.worktree, caller, this.surroundings);
      if (this.scope.closed) throw new Refusal('refused', 'nsq is shutting down. Run it again.');
      agent = this.adopt(saved, 'starting', placement);
      await agent.start(caller, { prompt });
      return agent;
    } catch (error) {
      if (agent) await this.remove(agent);
      await takeBackWorktree(saved, caller);
      throw error;
    } finally {
      this.arriving.delete(saved);
    }
  }

  rename(agent: Agent, name: string): void {
    checkName(
      name,
      this.records().filter((saved) => saved !== agent.saved),
    );
    agent.saved.name = name;
    agent.refresh();
    this.git.compare();
  }

  async remove(agent: Agent): Promise<void> {
    await agent.close();
    const files = this.files.get(agent);
    if (!files || this.scope.closed) return;
    this.files.delete(agent);
    const filesRemoved = files.remove().catch((error: unknown) => this.surroundings.log(error));
    this.panes.close(agent.id);
    this.events.emit({ type: 'removed', agent: agent.info });
    this.git.compare();
    await Promise.all([this.keeper.save(), filesRemoved]);
  }

  /** Ends every process and saves everything. `bySignal` says that the system, not the user, asked. */
  async shutDown(bySignal: boolean): Promise<void> {
    this.scope.close();
    // First as it is, since the system may not wait for the agents to end.
    const saved = this.keeper.freeze(bySignal);
    // Screens too, before a program that is told to leave clears its own.
    await Promise.all([saved, ...[...this.files.values()].map((files) => files.close())]);
    await Promise.all(this.agents.map((agent) => agent.close()));
    await this.keeper.close();
  }

  private records(): SavedAgent[] {
    return [...new Set([...this.agents.map(({ saved }) => saved), ...this.arriving])];
  }

  private adopt(saved: SavedAgent, phase: Phase, placement?: Placement): Agent {
    const agent = new Agent(saved, this.panes.open(saved.id, placement), phase, this.surroundings);
    const files = new AgentFiles(agent, this.surroundings.paths);
    this.files.set(agent, files);
    this.events.emit({ type: 'added', agent: agent.info });
    this.keeper.follow(files.screenSaver, agent.scope);
    agent.scope.defer(
      agent.changed.listen(({ conversation }) => {
        this.events.emit({ type: 'changed', agent: agent.info });
        // The one thing that a crash must not cost.
        if (conversation !== agent.info.conversation) void this.keeper.save();
      }),
    );
    agent.scope.defer(agent.updated.listen(() => this.keeper.saveSoon()));
    agent.scope.defer(agent.exited.listen((code) => void this.closeIfLeft(agent, code)));
    watchDeadline(agent);
    runQueue(agent);
    this.git.watch(agent);
    followShell(agent, () => this.git.lookSoon(agent));
    return agent;
  }

  private async closeIfLeft(agent: Agent, code: number): Promise<void> {
    if (!agent.adapter.closesOnExit || ENDED_FROM_OUTSIDE.includes(code)) return;
    this.keeper.rememberBriefly();
    await this.remove(agent);
    if (this.records().length === 0) this.emptied.emit();
  }

  private attempt(job: () => void): void {
    try {
      job();
    } catch (error) {
      this.surroundings.log(error);
    }
  }
}
