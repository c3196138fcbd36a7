import { isDeepStrictEqual } from 'node:util';
import type { Adapter, CliTraits, Relaunch, Settlement } from '../../agents/adapter';
import { service } from '../../agents/kinds/plain/service';
import type { Reading } from '../../agents/metering';
import { adapterOf } from '../../agents/registry';
import { messageOf, Refusal } from '../../errors/refusal';
import { asRefusal } from '../../errors/system-errors';
import { Barrier } from '../../lifetime/barrier';
import { currentMoment, timestampOf } from '../../lifetime/clock';
import { Scope } from '../../lifetime/scope';
import { Serial } from '../../lifetime/serial';
import { Signal } from '../../lifetime/signal';
import type { Pane } from '../../panes/pane';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Caller, Environment, Program } from '../../protocol/program';
import type { Fact } from '../../status/facts';
import type { Request, Turn } from '../../status/types';
import type { ProcessEntry } from '../../system/process-entry';
import { installationOf } from '../launch/command';
import { accountOf, keptEnvironment } from '../launch/environment';
import type { GuestOwner } from '../launch/guest-runner';
import type { LaunchOwner, LiveLaunch } from '../launch/live-launch';
import { portForLaunch } from '../launch/port';
import { type LaunchOrder, ProcessRunner } from '../launch/process-runner';
import type { SessionServices } from '../services';
import { describeAgent, grantsPermissions, type Phase } from './describe';
import { eventOf } from './fact-events';
import { type AgentHandover, type AgentNote, type AgentPast, noteOfRecord } from './handover';
import type { Guest, LifeEvent } from './part';
import { cliOf, guestProblem } from './guests';
import { noteOf } from './parts/undo-note';
import { type AgentEvent, type AgentRecord, type FeatureEvent, recordAfter } from './record';
import { cutOff, followTurns, openTurn, type Turns, turnsAfter } from './turns';

const FACTS_KEPT = 50;

interface StartOptions {
  /** Ends a launch that runs. Without it, an agent that runs is left alone. */
  replace?: boolean;
  /** Gives it the environment of its last launch, if this host knows that, in place of the caller's. */
  keepEnv?: boolean;
  signal?: AbortSignal;
}

function turnSourceOf(adapter: Adapter): Turn['source'] {
  if (adapter.cli) return 'cli';
  return adapter.endsByExit ? 'output' : 'reports';
}

/** Where a saved agent stands when a host comes up. */
function restoredPhase({ life, sleep, problem }: AgentRecord, adapter: Adapter): Phase {
  if (life.stopped || problem !== null) return 'stopped';
  if (sleep.asleep) return 'asleep';
  // One that exited comes back too: at a shutdown the agents end before nsq does.
  if (adapter.restartsOnUp) return 'starting';
  return life.exitCode === null ? 'stopped' : 'exited';
}

/** What runs in one pane, through all its launches. It alone writes its record, and only by events. */
export class Agent {
  readonly adapter: Adapter;
  readonly scope = new Scope();
  /** Each event, once the record and `info` have taken it in. */
  readonly events = new Signal<AgentEvent>();
  /** Anything about it may have changed, `info` or not. */
  readonly updated = new Signal();
  /** `info` has changed; this carries the one before. */
  readonly changed = new Signal<AgentInfo>();
  readonly settled = new Signal<{ request: Request; settlement: Settlement }>();
  /** Its tools have written these files. Empty if a tool ran that may have written some. */
  readonly wrote = new Signal<string[]>();
  readonly metered = new Signal<Reading>();
  /** Its process is about to be started, with a prompt among the arguments. */
  readonly launchingWithPrompt = new Signal();
  /** One prompt is typed at a time. */
  readonly typing = new Serial();
  /** What must be done before a turn does anything. Its prompt and the replies to its hooks wait for that. */
  readonly preparation = new Barrier();
  private readonly runner: ProcessRunner;
  private readonly transitions = new Serial();
  private currentPhase: Phase = 'starting';
  private currentInfo: AgentInfo;
  private turns: Turns;
  /** The caller's environment at its last launch. It holds keys, so it is no part of the record. */
  private lastEnv: Environment | null = null;
  private recentFacts: Fact[] = [];
  private newFacts: Fact[] = [];
  private unpublished: AgentEvent[] = [];

  constructor(
    private currentRecord: AgentRecord,
    origin: 'new' | 'saved' | 'taken-over',
    readonly pane: Pane,
    private readonly services: SessionServices,
  ) {
    this.adapter = currentRecord.service.service ? service : adapterOf(currentRecord.identity);
    this.runner = new ProcessRunner(this.id, this.adapter, pane, services);
    this.turns = turnsAfter(currentRecord.lastTurn.turn, turnSourceOf(this.adapter));
    if (origin === 'saved') this.restore();
    this.currentInfo = describeAgent(this, null, currentMoment());
  }

  get record(): AgentRecord {
    return this.currentRecord;
  }

  get info(): AgentInfo {
    return this.currentInfo;
  }

  get phase(): Phase {
    return this.currentPhase;
  }

  get id(): string {
    return this.record.identity.id;
  }

  get name(): string {
    return this.record.identity.name;
  }

  /** The agent CLI that it is, or that is the guest of its shell. */
  get cli(): CliTraits | null {
    return cliOf(this.record);
  }

  get launch(): LiveLaunch | null {
    return this.runner.launch;
  }

  /** The turn that is under way, or else the last. */
  get turn(): Turn | null {
    return this.turns.latest;
  }

  get inTurn(): boolean {
    return openTurn(this.turns) !== null;
  }

  /** It runs, no turn is under way or about to begin, and it asks nothing. */
  get atRest(): boolean {
    if (!this.launch || this.inTurn) return false;
    const { status, turnExpected } = this.launch.summary;
    return !turnExpected && status !== 'working' && status !== 'needs-you';
  }

  /** Between two launches, or on its way to a stop. */
  get inTransition(): boolean {
    return this.phase === 'starting' || this.phase === 'stopping';
  }

  /** The latest, for `nsq explain`. */
  get facts(): readonly Fact[] {
    return this.recentFacts;
  }

  /** Null if its pane has no journal. */
  get handover(): AgentHandover | null {
    const { handle } = this.pane;
    return handle && { pane: handle, environments: { ...this.runner.environments, caller: this.lastEnv ?? undefined } };
  }

  /** Leaves in its pane what a host needs to take it over. `handingOver` says that one is about to. */
  leaveNote(handingOver = false): void {
    if (!this.services.canBeTakenOver || this.scope.closed) return;
    const { phase, turns } = this;
    const shown = { status: this.info.status, since: this.info.since };
    const note: AgentNote = { record: noteOfRecord(this.record), phase, turns, shown, processes: this.runner.save() };
    this.pane.leaveNote(handingOver ? { ...note, facts: this.recentFacts } : note, handingOver);
  }

  /** For its next launch, unless the environment of its last one is known. */
  rememberEnvironment(env: Environment | undefined): void {
    this.lastEnv ??= env ?? null;
  }

  /** Goes on where the last host left it, with the process that its pane has adopted. If that fails, it is as if saved. */
  takeOver({ note, missedReports, environments }: AgentPast): void {
    try {
      const env = environments.caller ?? (process.env as Environment);
      const order = { caller: { env, cwd: '/' }, withoutLayer: note.processes?.launch.spec.withoutLayer ?? false };
      const envs = { launch: environments.launch ?? env, guest: environments.guest ?? env };
      if (note.processes) this.runner.takeOver(note.processes, envs, this.ownerOf(order));
    } catch (error) {
      this.runner.disconnect();
      this.restore();
      this.publish();
      throw error;
    }
    this.turns = note.turns;
    this.recentFacts = note.facts ?? [];
    this.currentPhase = note.phase;
    this.currentInfo = describeAgent(this, { ...this.info, ...note.shown }, currentMoment());
    for (const text of missedReports) this.pane.reported.emit(text);
    this.enter(this.phase, { type: 'taken-over' });
  }

  /** Its launch, or a refusal that says why there is none. */
  running(): LiveLaunch {
    const { launch, name, phase } = this;
    if (launch) return launch;
    if (this.scope.closed) throw new Refusal('removed', `${name} was removed, or its session has shut down.`);
    if (this.inTransition) throw new Refusal('in-transition', `${name} is ${phase}. Try again in a moment.`);
    throw new Refusal('not-running', `${name} is not running (${phase}).`, { agent: name });
  }

  /** Changes the record, by the rules of the parts that know this event. */
  apply(event: FeatureEvent): void {
    this.take(event);
    this.publish();
  }

  /** Launches it. False if it runs and `replace` is not set. */
  start(asker: Caller, { replace = false, keepEnv = false, signal }: StartOptions = {}): Promise<boolean> {
    return this.transitions.run(async () => {
      const caller = keepEnv && this.lastEnv ? { ...asker, env: keptEnvironment(this.lastEnv, asker.env) } : asker;
      const { problem } = this.record;
      if (problem !== null) throw new Refusal('unknown-record', `${this.name} cannot start. ${problem}`);
      if (this.scope.closed || (this.launch && !replace)) return false;
      // A running agent is not ended for a launch that cannot work.
      if (this.launch) await installationOf(this.record.identity, caller, this.services);
      await this.launchAnew({ caller, withoutLayer: false, signal });
      return true;
    });
  }

  /**
   * Follows the CLI that this process of its shell is about to become: one that was typed, or with none the guest that
   * is expected back. Resolves to the program to run, or to null if it is not followed.
   */
  admitGuest(typed: Guest | null, process: ProcessEntry, env: Environment): Promise<Program | null> {
    return this.transitions.run(async () => {
      await this.lookAtGuest();
      const { guests } = this.runner;
      if (!guests || guests.launch) return null;
      if (typed && this.cli) this.onGuestLeft(null);
      if (typed) this.take({ type: 'guest-typed', guest: typed });
      const { cli, record } = this;
      if (!cli || !record.guest.guest) return null;
      this.cutTurnOff();
      this.turns = turnsAfter(this.turn, 'cli');
      try {
        const { program, bypassesPermissions } = await guests.start(record, record.guest.guest, process, env);
        this.take({ type: 'account-seen', ...accountOf(cli, program.env, this.id) });
        this.enter(this.phase, { type: 'guest-launched', file: program.file, bypassesPermissions });
        return program;
      } catch (error) {
        if (guests === this.runner.guests) this.onGuestLeft(messageOf(error));
        throw error;
      }
    });
  }

  /** Notices at once if its guest has ended or been suspended. */
  async lookAtGuest(): Promise<void> {
    await this.runner.guests?.look();
  }

  /** Ends its process and keeps its screen. `check` may refuse, in the same tick as that begins. */
  sleep(check: () => void): Promise<void> {
    return this.transitions.run(async () => {
      if (this.phase === 'asleep') return;
      check();
      this.pane.freeze();
      const event = { type: 'fell-asleep', hadFinished: this.info.status === 'finished' } as const;
      await this.endLaunch('stopping', event).finally(() => this.enter('asleep'));
    });
  }

  /** Launches it with the environment that it had, if it is asleep. */
  wake(): Promise<void> {
    return this.transitions.run(async () => {
      if (this.phase !== 'asleep' || this.scope.closed) return;
      const caller = { env: this.lastEnv ?? (process.env as Environment), cwd: '/' };
      await this.launchAnew({ caller, withoutLayer: false });
    });
  }

  /** The user's stop: `up` leaves it so. Resolves to the daemons that were spared, since others may use them. */
  stop(): Promise<ProcessEntry[]> {
    return this.transitions.run(async () => {
      if (this.record.problem !== null) return [];
      return this.endLaunch('stopping', { type: 'ended', by: 'stop' }).finally(() => this.enter('stopped'));
    });
  }

  /** Ends its processes for good. A turn that is under way stays so in the record, for the next host to tell of. */
  close(): Promise<void> {
    this.takeFacts();
    this.closeRequests();
    this.pane.leaveNote(null);
    this.scope.close();
    this.updated.emit();
    return this.transitions.run(async () => {
      if (this.record.problem !== null) return;
      await this.runner.end(this.record.life.process, 'for good');
      this.take({ type: 'processes-gone' });
      this.take({ type: 'ended', by: 'host' });
    });
  }

  private restore(): void {
    this.currentPhase = restoredPhase(this.record, this.adapter);
    if (this.record.problem !== null) return;
    const { inTurn } = this.record.lastTurn;
    this.cutTurnOff();
    this.take({ type: 'restored', cutOff: inTurn });
    this.unpublished = [];
  }

  private take(event: AgentEvent): void {
    this.currentRecord = recordAfter(this.record, event, currentMoment());
    this.unpublished.push(event);
  }

  /** Works `info` out again, and tells of all that has happened since the last time. */
  private publish(): void {
    const events = this.unpublished.splice(0);
    if (this.scope.closed) return;
    const before = this.info;
    // While a process is being ended its last status stands.
    const info = this.phase === 'stopping' ? before : describeAgent(this, before, currentMoment());
    const hasChanged = !isDeepStrictEqual(info, before);
    if (hasChanged) this.currentInfo = info;
    this.leaveNote();
    if (hasChanged) this.changed.emit(before);
    for (const event of events) this.events.emit(event);
    this.updated.emit();
  }

  private enter(phase: Phase, event?: LifeEvent): void {
    if (event) this.take(event);
    this.currentPhase = phase;
    this.publish();
  }

  private hear(fact: Fact): void {
    this.recentFacts = [...this.recentFacts, fact].slice(-FACTS_KEPT);
    if (this.newFacts.push(fact) > 1) return;
    // Facts that a driver emits together show as one change.
    queueMicrotask(() => {
      this.takeFacts();
      this.publish();
    });
  }

  private takeFacts(): void {
    const facts = this.newFacts.splice(0);
    if (!this.launch || facts.length === 0) return;
    const { turns, events } = followTurns(this.turns, facts, this.launch.summary, timestampOf(currentMoment()));
    this.turns = turns;
    for (const event of [...facts.flatMap((fact) => eventOf(fact) ?? []), ...events]) this.take(event);
    const { status, detail } = this.launch.summary;
    if (status === 'failed' && this.cli) this.take({ type: 'failure-reported', reason: detail });
  }

  private cutTurnOff(): void {
    this.takeFacts();
    const { turns, events } = cutOff(this.turns, timestampOf(currentMoment()));
    this.turns = turns;
    for (const event of events) this.take(event);
  }

  /** For the log: those that are open when nsq ends the launch. */
  private closeRequests(): void {
    for (const request of this.launch?.summary.requests ?? []) {
      this.settled.emit({ request, settlement: { outcome: 'closed', by: 'stop' } });
    }
  }

  private async endLaunch(phase: Phase, event: LifeEvent): Promise<ProcessEntry[]> {
    this.cutTurnOff();
    this.closeRequests();
    const ending = this.runner.end(this.record.life.process, 'for now');
    this.enter(phase, event);
    const spared = await ending;
    this.take({ type: 'processes-gone' });
    return spared;
  }

  private async launchAnew(order: LaunchOrder): Promise<void> {
    try {
      await this.endLaunch('starting', {
        type: 'starting',
        asked: this.phase !== 'starting' && this.phase !== 'asleep',
      });
      this.take({ type: 'port-assigned', port: await portForLaunch(this.record, this.services) });
      if (this.scope.closed) return;
      this.turns = turnsAfter(this.turn, turnSourceOf(this.adapter));
      const { launch, env } = await this.runner.start(this.record, order, this.ownerOf(order), () => {
        this.launchingWithPrompt.emit();
        return this.preparation.passed();
      });
      this.lastEnv = order.caller.env;
      if (this.adapter.cli) this.take({ type: 'account-seen', ...accountOf(this.adapter.cli, env, this.id) });
      const { bypassesPermissions } = launch;
      if (launch.carriesPrompt) this.take({ type: 'first-prompt-passed' });
      this.take({ type: 'launched', process: await launch.identity, bypassesPermissions });
      // Unless it has exited already.
      this.enter(this.launch ? 'running' : this.phase);
    } catch (error) {
      const refusal = asRefusal(error, (cause) => this.services.log(cause));
      this.pane.print(refusal.message);
      this.enter('stopped', { type: 'launch-failed', reason: refusal.message });
      throw refusal;
    }
  }

  private ownerOf(order: LaunchOrder): LaunchOwner & GuestOwner {
    return {
      heard: (fact) => this.hear(fact),
      standingChanged: () => queueMicrotask(() => this.publish()),
      save: () => this.leaveNote(),
      guestLeft: (cause) => this.onGuestLeft(guestProblem(cause, this.record)),
      exited: (code, relaunch) => this.onExit(code, relaunch, order),
      grantsPermissions: () => grantsPermissions(this, currentMoment()),
      settled: (request, settlement) => this.settled.emit({ request, settlement }),
      metered: (reading) => this.metered.emit(reading),
      wrote: (files) => this.wrote.emit(files),
      note: () => noteOf(this.record.undoNote),
      noteTold: (note) => this.apply({ type: 'note-told', note }),
      prepared: () => this.preparation.passed(),
      log: (error) => this.services.log(error),
    };
  }

  private onGuestLeft(problem: string | null): void {
    this.cutTurnOff();
    this.runner.guests?.letGo();
    this.turns = turnsAfter(this.turn, turnSourceOf(this.adapter));
    this.enter(this.phase, { type: 'guest-left', problem });
  }

  private onExit(code: number, relaunch: Relaunch | null, order: LaunchOrder): void {
    this.cutTurnOff();
    this.runner.exited(this.record.life.process);
    const lost = relaunch === 'lost-conversation' && this.record.conversation.conversation !== null;
    const rejected = relaunch === 'rejected-flags' && !order.withoutLayer;
    if (!lost && !rejected) return this.enter('exited', { type: 'ended', by: 'exit', code });
    this.enter('starting', lost ? { type: 'conversation-lost' } : undefined);
    const again = { ...order, withoutLayer: order.withoutLayer || rejected, signal: undefined };
    // A failure shows in its pane and its detail. A stop or restart that got in first has the last word.
    this.transitions.run(() => (this.phase === 'starting' ? this.launchAnew(again) : undefined)).catch(() => undefined);
  }
}
