import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { DriverSpec, Launch, Relaunch } from '../../agents/adapter';
import { adapterFor } from '../../agents/registry';
import { Refusal } from '../../errors/refusal';
import { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import type { Pane } from '../../panes/pane';
import type { HookHandler } from '../../protocol/hooks';
import type { Environment } from '../../protocol/program';
import { makePrivateFolder } from '../../system/private-folder';
import type { ProcessEntry } from '../../system/process-entry';
import type { Guest } from '../agent/part';
import type { AgentRecord } from '../agent/record';
import type { SessionServices } from '../services';
import { locate } from './command';
import { withHomeEnvironment } from './environment';
import { placeOf } from './guest-process';
import { type LaunchOrigin, type LaunchOwner, LiveLaunch, type SavedLaunch } from './live-launch';
import { prepareLaunch, specFrom } from './spec';

// The shell prints its prompt when a program has ended or been suspended, so output is the time to look.
const LOOK_AFTER_OUTPUT_MS = 300;
// Sooner than anyone types `fg`, which the guest's driver would take for a prompt.
const LOOK_AFTER_SUSPENDING_MS = 100;
// For the user's own start-up files, on a machine that is starting a whole session.
const RESUME_PATIENCE_MS = 60_000;

/** Why a guest has gone, where the user did not end it. */
export type Departure = Relaunch | 'not-resumed' | 'wrapped' | null;

/** The agent's side of its shell's guests. */
export interface GuestOwner extends Omit<LaunchOwner, 'exited'> {
  /** It has ended, or has not come back when it was expected. */
  guestLeft(cause: Departure): void;
}

export interface SavedGuests {
  current: { launch: SavedLaunch; process: ProcessEntry } | null;
  guestCount: number;
  isExpected: boolean;
  withoutLayer: string[];
}

/** Follows the agent CLIs that are typed in one launch of a shell. One at a time. */
export class GuestRunner {
  private current: { launch: LiveLaunch; process: ProcessEntry; kind: string } | null = null;
  private guestScope = new Scope();
  private guestCount = 0;
  /** The shell starts this guest by itself, and the user has not typed it. */
  private isExpected = false;
  /** The kinds that have refused to start with nsq's flags. */
  private readonly withoutLayer = new Set<string>();
  private readonly resumePatience: Timer;

  constructor(
    private readonly shell: LiveLaunch,
    private readonly place: { pane: Pane; scope: Scope; layer: string },
    private readonly owner: GuestOwner,
    private readonly services: SessionServices,
  ) {
    this.resumePatience = new Timer(place.scope);
    place.scope.defer(() => this.guestScope.close());
  }

  get launch(): LiveLaunch | null {
    return this.current?.launch ?? null;
  }

  /** The shell is about to start its last guest again. Nothing is typed into it meanwhile. */
  expectGuest(guest: Guest | null): void {
    this.isExpected = true;
    this.shell.stand('behind-guest');
    if (guest?.wrapped) this.resumePatience.set(0, () => this.owner.guestLeft('wrapped'));
    else this.resumePatience.set(RESUME_PATIENCE_MS, () => this.owner.guestLeft('not-resumed'));
  }

  /** Resolves to the launch whose program this process is to become. From then on the pane's events are the guest's. */
  async start(record: AgentRecord, guest: Guest, process: ProcessEntry, shellEnv: Environment): Promise<Launch> {
    const { kind, program, args, cwd } = guest;
    const scope = new Scope();
    this.guestScope = scope;
    // At once: preparing takes a while, and a prompt that is typed meanwhile reaches nobody.
    this.shell.stand('behind-guest');
    const env = { ...withHomeEnvironment(shellEnv, guest.homeEnv), NSQ_GUEST: kind };
    const spec: DriverSpec = {
      ...specFrom(record, this.services),
      command: [await locate(program, guest, env)],
      args: [...args],
      cwd,
      env,
      layer: this.makeLayer(scope),
      withoutLayer: this.withoutLayer.has(kind),
    };
    const prepared = await prepareLaunch(adapterFor(kind), kind, spec, () => this.services.openHooks(this.hook, scope));
    if (scope.closed) throw new Refusal('not-running', 'The shell has ended.');
    this.resumePatience.cancel();
    this.follow(prepared, process);
    return prepared.launch;
  }

  save(): SavedGuests {
    const { current, guestCount, isExpected } = this;
    const saved = current && { launch: current.launch.save(), process: current.process };
    return { current: saved, guestCount, isExpected, withoutLayer: [...this.withoutLayer] };
  }

  takeOver({ current, guestCount, isExpected, withoutLayer }: SavedGuests, env: Environment): void {
    this.guestCount = guestCount;
    this.isExpected = isExpected;
    for (const kind of withoutLayer) this.withoutLayer.add(kind);
    if (!current) return isExpected ? this.expectGuest(null) : undefined;
    const { launch: saved, process } = current;
    this.removeWithGuest(saved.spec.layer, this.guestScope);
    if (saved.address) this.services.reopenHooks(saved.address, this.hook, this.guestScope);
    this.follow({ adapter: adapterFor(saved.kind), saved, env }, process);
    // It may have ended just before the last host did.
    new Timer(this.guestScope).set(LOOK_AFTER_OUTPUT_MS, () => this.lookInBackground());
  }

  /** Finds out whether the guest still has the terminal. */
  async look(): Promise<void> {
    const { current } = this;
    if (!current) return;
    const place = await placeOf(current.process);
    if (current !== this.current) return;
    // Only the shell learns the exit code. One that never got as far as its input box has failed.
    if (place === 'gone') current.launch.exit(current.launch.summary.heard ? 0 : 1);
    else current.launch.stand(place);
  }

  /** Gives the pane's events back to the shell. */
  letGo(): void {
    this.isExpected = false;
    this.current = null;
    this.resumePatience.cancel();
    this.guestScope.close();
    this.shell.stand('in-front');
  }

  private left(relaunch: Relaunch | null): void {
    if (relaunch === 'rejected-flags' && this.current) this.withoutLayer.add(this.current.kind);
    const failedToResume = this.isExpected && !this.current?.launch.summary.heard;
    this.owner.guestLeft(relaunch ?? (failedToResume ? 'not-resumed' : null));
  }

  private makeLayer(scope: Scope): string {
    const layer = join(this.place.layer, `guest-${++this.guestCount}`);
    makePrivateFolder(layer);
    this.removeWithGuest(layer, scope);
    return layer;
  }

  private removeWithGuest(layer: string, scope: Scope): void {
    scope.defer(() => void rm(layer, { recursive: true, force: true }).catch((error) => this.services.log(error)));
  }

  private readonly hook: HookHandler = (...hook) => this.launch?.hook(...hook) ?? {};

  private follow(origin: LaunchOrigin, process: ProcessEntry): void {
    const owner = { ...this.owner, exited: (_code: number, relaunch: Relaunch | null) => this.left(relaunch) };
    const launch = new LiveLaunch(origin, this.place.pane, this.guestScope, owner, process);
    this.current = { launch, process, kind: launch.setup.kind };
    this.watch(this.guestScope);
  }

  private lookInBackground(): void {
    this.look().catch((error: unknown) => this.services.log(error));
  }

  private watch(scope: Scope): void {
    const { pane } = this.place;
    const timer = new Timer(scope);
    const look = (): void => this.lookInBackground();
    scope.defer(pane.output.listen(() => timer.setIfIdle(LOOK_AFTER_OUTPUT_MS, look)));
    scope.defer(
      pane.typed.listen((input) => {
        if (input.type === 'key' && input.key === 'C-z') timer.set(LOOK_AFTER_SUSPENDING_MS, look);
      }),
    );
  }
}
