import { isDeepStrictEqual } from 'node:util';
import type { Adapter, Relaunch, Settlement } from '../agents/adapter';
import { adapters } from '../agents/registry';
import { messageOf, Refusal } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Serial } from '../lifetime/serial';
import type { Pane } from '../panes/pane';
import type { AgentInfo } from '../protocol/agent-info';
import type { Caller } from '../protocol/program';
import type { Fact } from '../status/facts';
import type { Request } from '../status/types';
import type { SavedAgent } from '../store/state';
import { type AgentCore, grantsPermissions, type Phase } from './agent-core';
import { describe } from './describe';
import { installationOf } from './installation';
import type { LaunchOwner, LiveLaunch } from './live-launch';
import { forgetConversation, noteStatusChange, noteSummary } from './remember';
import { type LaunchOrder, Runner } from './runner';
import type { Surroundings } from './surroundings';

const FACTS_KEPT = 50;
const CUT_OFF = 'Its last turn was cut off when nsq stopped.';
const LOST = 'Its conversation was lost, so this is a new one.';

/** What runs in one pane, through all its launches. */
export class Agent implements AgentCore {
  readonly adapter: Adapter;
  readonly scope = new Scope();
  /** Anything about it may have changed, `info` or not. */
  readonly updated = new Signal();
  /** `info` has changed; this carries the one before. */
  readonly changed = new Signal<AgentInfo>();
  readonly exited = new Signal<number>();
  readonly settled = new Signal<{ request: Request; settlement: Settlement }>();
  readonly wrote = new Signal<string[]>();
  /** One prompt is typed at a time. */
  readonly typing = new Serial();
  /** The latest, for `nsq explain`. */
  readonly facts: Fact[] = [];
  info: AgentInfo;
  phase: Phase;
  note: string | null = null;
  git: AgentCore['git'] = {};
  private readonly runner: Runner;
  private readonly transitions = new Serial();
  private refreshQueued = false;

  constructor(
    readonly saved: SavedAgent,
    readonly pane: Pane,
    phase: Phase,
    private readonly surroundings: Surroundings,
  ) {
    this.adapter = adapters[saved.kind];
    this.runner = new Runner(saved, this.adapter, pane, surroundings);
    this.phase = phase;
    if (phase === 'starting') saved.since = new Date().toISOString();
    if (saved.inTurn) {
      this.note = CUT_OFF;
      saved.unread = true;
      saved.inTurn = false;
    }
    this.info = describe(this, null);
  }

  get id(): string {
    return this.saved.id;
  }

  get name(): string {
    return this.saved.name;
  }

  get launch(): LiveLaunch | null {
    return this.runner.launch;
  }

  /** Between two launches, or on its way to a stop. */
  get inTransition(): boolean {
    return this.phase === 'starting' || this.phase === 'stopping';
  }

  /** Its launch, or a refusal that says why there is none. */
  running(): LiveLaunch {
    if (this.launch) return this.launch;
    if (this.scope.closed) throw new Refusal('refused', `${this.name} was removed.`);
    if (this.inTransition) throw new Refusal('refused', `${this.name} is ${this.phase}. Try again in a moment.`);
    throw new Refusal('refused', `${this.name} is not running (${this.phase}). \`nsq start ${this.name}\` starts it.`);
  }

  /** Launches it, in place of any launch that it has. False if it runs and `replace` is not set. */
  start(
    caller: Caller,
    { prompt = null, replace = false }: { prompt?: string | null; replace?: boolean } = {},
  ): Promise<boolean> {
    return this.transitions.run(async () => {
      if (this.scope.closed || (this.launch && !replace)) return false;
      // A running agent is not ended for a launch that cannot work.
      if (this.launch) installationOf(this.saved, caller, this.surroundings);
      if (this.phase !== 'starting') this.note = null;
      await this.launchAnew({ caller, prompt, withoutLayer: false });
      return true;
    });
  }

  /** The user's stop: `up` leaves it so. */
  stop(): Promise<void> {
    return this.transitions.run(async () => {
      this.saved.stopped = true;
      await this.endLaunch('stopping');
      this.note = null;
      this.saved.exitCode = null;
      this.enter('stopped');
    });
  }

  /** Ends its processes for good, and leaves what is saved as it was while it ran. */
  close(): Promise<void> {
    this.scope.close();
    this.updated.emit();
    return this.transitions.run(() => this.runner.end());
  }

  /** Works `info` out again, and tells of any change. */
  refresh(): void {
    if (this.scope.closed) return;
    const before = this.info;
    // While a process is being ended its last status stands, so that a restart shows no stop.
    if (this.phase !== 'stopping') {
      if (this.launch) noteSummary(this, this.launch.summary);
      noteStatusChange(this, before.status, describe(this, before).status);
      const info = describe(this, before);
      if (!isDeepStrictEqual(info, before)) this.info = info;
    }
    if (this.info !== before) this.changed.emit(before);
    this.updated.emit();
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.saved.since = new Date().toISOString();
    this.refresh();
  }

  private async endLaunch(phase: Phase): Promise<void> {
    if (this.saved.queue.length > 0) this.saved.queueHeld = true;
    this.saved.inTurn = false;
    const ended = this.runner.end();
    this.enter(phase);
    await ended;
  }

  private async launchAnew(order: LaunchOrder): Promise<void> {
    await this.endLaunch('starting');
    this.saved.stopped = false;
    this.saved.exitCode = null;
    try {
      if (!this.scope.closed) await this.runner.start(order, this.ownerOf(order));
      this.enter('running');
    } catch (error) {
      if (!(error instanceof Refusal)) this.surroundings.log(error);
      this.note = messageOf(error);
      this.pane.print(this.note);
      this.enter('stopped');
      throw new Refusal('refused', this.note);
    }
  }

  private ownerOf(order: LaunchOrder): LaunchOwner {
    return {
      heard: (fact) => this.hear(fact),
      exited: (code, relaunch) => this.onExit(code, relaunch, order),
      grantsPermissions: () => grantsPermissions(this),
      settled: (request, settlement) => this.settled.emit({ request, settlement }),
      wrote: (files) => this.wrote.emit(files),
      log: (error) => this.surroundings.log(error),
    };
  }

  private hear(fact: Fact): void {
    if (this.facts.push(fact) > FACTS_KEPT) this.facts.shift();
    if (this.refreshQueued) return;
    this.refreshQueued = true;
    // Facts that a driver emits together show as one change.
    queueMicrotask(() => {
      this.refreshQueued = false;
      this.refresh();
    });
  }

  private onExit(code: number, relaunch: Relaunch | null, order: LaunchOrder): void {
    const lost = relaunch === 'lost-conversation' && this.saved.conversation !== null;
    if (lost || (relaunch === 'rejected-flags' && !order.withoutLayer)) {
      this.runner.disconnect();
      if (lost) {
        forgetConversation(this.saved);
        this.note = LOST;
      }
      this.enter('starting');
      const again = lost ? order : { ...order, withoutLayer: true };
      // A failure shows in its pane and its detail. A stop or restart that got in first has the last word.
      this.transitions
        .run(() => (this.phase === 'starting' ? this.launchAnew(again) : undefined))
        .catch(() => undefined);
      return;
    }
    if (this.launch) noteSummary(this, this.launch.summary);
    this.runner.disconnect();
    this.saved.exitCode = code;
    this.note = null;
    this.enter('exited');
    this.exited.emit(code);
  }
}
