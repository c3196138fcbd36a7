import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Adapter } from '../../agents/adapter';
import { Scope } from '../../lifetime/scope';
import { until } from '../../lifetime/until';
import type { Pane } from '../../panes/pane';
import type { HookHandler } from '../../protocol/hooks';
import type { Caller, Environment } from '../../protocol/program';
import { setupMark, treeMark } from '../../store/survivors';
import { checkSpareDescriptors } from '../../system/descriptors';
import { makePrivateFolder } from '../../system/private-folder';
import type { ProcessEntry, ProcessId } from '../../system/process-entry';
import { endTree, ledBy } from '../../system/process-tree';
import type { AgentRecord } from '../agent/record';
import type { SessionServices } from '../services';
import { installationOf } from './command';
import { type GuestOwner, GuestRunner, type SavedGuests } from './guest-runner';
import { type LaunchOwner, LiveLaunch, type SavedLaunch } from './live-launch';
import { withPort } from './port';
import { prepareLaunch, specFrom } from './spec';

// The process is already gone; this is for the pane to read its last bytes.
const PANE_EXIT_PATIENCE_MS = 2000;

export interface LaunchOrder {
  caller: Caller;
  withoutLayer: boolean;
  /** Once it aborts, no process is started. */
  signal?: AbortSignal;
}

interface Started {
  launch: LiveLaunch;
  env: Environment;
}

export interface SavedProcesses {
  launch: SavedLaunch;
  guests: SavedGuests | null;
}

/** They hold keys, so they go to the next host apart from the rest, and through no file. */
export interface LaunchEnvironments {
  launch?: Environment;
  guest?: Environment;
}

/** Starts and ends the processes of one agent, with their layers. One at a time. */
export class ProcessRunner {
  private current: LiveLaunch | null = null;
  private currentGuests: GuestRunner | null = null;
  private scope = new Scope();
  private leftAtExit: Promise<ProcessId[]> = Promise.resolve([]);
  private readonly layer: string;

  constructor(
    private readonly agentId: string,
    private readonly adapter: Adapter,
    private readonly pane: Pane,
    private readonly services: SessionServices,
  ) {
    this.layer = join(services.paths.layers, agentId);
  }

  /** That of a shell's guest, while there is one. */
  get launch(): LiveLaunch | null {
    return this.currentGuests?.launch ?? this.current;
  }

  /** Null unless a shell runs. */
  get guests(): GuestRunner | null {
    return this.currentGuests;
  }

  private get hasLayer(): boolean {
    return !this.adapter.endsByExit;
  }

  /** A process that gets a prompt among its arguments waits for `beforeTurn`. */
  async start(
    record: AgentRecord,
    order: LaunchOrder,
    owner: LaunchOwner & GuestOwner,
    beforeTurn: () => Promise<void>,
  ): Promise<Started> {
    const { services } = this;
    checkSpareDescriptors();
    const installation = await installationOf(record.identity, order.caller, services);
    const scope = new Scope();
    this.scope = scope;
    try {
      if (this.hasLayer) await this.makeLayer();
      const spec = {
        ...installation,
        env: withPort(installation.env, record),
        ...specFrom(record, services),
        layer: this.layer,
        withoutLayer: order.withoutLayer,
      };
      const prepared = await prepareLaunch(this.adapter, record.identity.kind, spec, () =>
        services.openHooks(this.hook, scope),
      );
      if (prepared.launch.carriesPrompt) await beforeTurn();
      order.signal?.throwIfAborted();
      this.current = new LiveLaunch(prepared, this.pane, scope, owner);
      this.followGuests(this.current, owner);
      if (record.guest.guestStays) this.currentGuests?.expectGuest(record.guest.guest);
      return { launch: this.current, env: installation.env };
    } catch (error) {
      scope.close();
      throw error;
    }
  }

  get environments(): LaunchEnvironments {
    return { launch: this.current?.setup.spec.env, guest: this.currentGuests?.launch?.setup.spec.env };
  }

  save(): SavedProcesses | null {
    return this.current && { launch: this.current.save(), guests: this.currentGuests?.save() ?? null };
  }

  /** Follows what an earlier host started in the pane. */
  takeOver(saved: SavedProcesses, envs: Required<LaunchEnvironments>, owner: LaunchOwner & GuestOwner): void {
    this.scope = new Scope();
    if (saved.launch.address) this.services.reopenHooks(saved.launch.address, this.hook, this.scope);
    this.current = new LiveLaunch(
      { adapter: this.adapter, saved: saved.launch, env: envs.launch },
      this.pane,
      this.scope,
      owner,
    );
    this.followGuests(this.current, owner);
    if (saved.guests) this.currentGuests?.takeOver(saved.guests, envs.guest);
  }

  /** From here on nothing is heard from the launch, and its secret is void. */
  disconnect(): void {
    this.current = null;
    this.currentGuests = null;
    try {
      this.scope.close();
    } catch (error) {
      this.services.log(error);
    }
  }

  /** What the program has left in its group or session is noted now: later its pid may lead somebody else's. */
  exited(root: ProcessId | null): void {
    this.disconnect();
    if (root) this.leftAtExit = ledBy(root.pid).catch(() => []);
  }

  /**
   * Resolves when nothing of the last launch is left, to the shared daemons that were spared. What a worktree's set-up
   * left running goes only when the agent is ended for good.
   */
  async end(root: ProcessId | null, extent: 'for now' | 'for good'): Promise<ProcessEntry[]> {
    const { paths } = this.services;
    const marks = [treeMark(paths, this.agentId), ...(extent === 'for good' ? [setupMark(paths, this.agentId)] : [])];
    // The pid of an earlier launch may lead somebody else's group by now.
    const leader = this.current ? root?.pid : undefined;
    this.disconnect();
    const mayHaveProcesses = root !== null || extent === 'for good';
    const roots = [...(root ? [root] : []), ...(await this.leftAtExit)];
    const tree = { roots, leader, marked: (mark: string) => marks.includes(mark) };
    const spared = mayHaveProcesses ? await endTree(tree) : [];
    await this.paneIsFree();
    await this.removeLayer().catch((error: unknown) => this.services.log(error));
    return spared;
  }

  private readonly hook: HookHandler = (...hook) => this.current?.hook(...hook) ?? {};

  private followGuests(shell: LiveLaunch, owner: GuestOwner): void {
    const { pane, scope, layer } = this;
    if (this.adapter.closesOnExit)
      this.currentGuests = new GuestRunner(shell, { pane, scope, layer }, owner, this.services);
  }

  private async paneIsFree(): Promise<void> {
    const isFree = (): true | undefined => (this.pane.pid === null ? true : undefined);
    if (!isFree()) await until(this.pane.exited, isFree, AbortSignal.timeout(PANE_EXIT_PATIENCE_MS)).catch(() => false);
  }

  private async makeLayer(): Promise<void> {
    await this.removeLayer();
    makePrivateFolder(this.services.paths.layers);
    makePrivateFolder(this.layer);
  }

  private async removeLayer(): Promise<void> {
    if (this.hasLayer) await rm(this.layer, { recursive: true, force: true });
  }
}
