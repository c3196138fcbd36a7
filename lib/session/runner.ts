import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Adapter } from '../agents/adapter';
import { Scope } from '../lifetime/scope';
import type { Pane } from '../panes/pane';
import type { Caller } from '../protocol/program';
import type { SavedAgent } from '../store/state';
import { treeMark } from '../store/survivors';
import { makePrivateFolder } from '../system/private-folder';
import { identify } from '../system/process-table';
import { endTree } from '../system/process-tree';
import { installationOf } from './installation';
import { type LaunchOwner, LiveLaunch } from './live-launch';
import type { Surroundings } from './surroundings';

// The process is already gone; this is for the pane to read its last bytes.
const PANE_EXIT_PATIENCE_MS = 2000;

export interface LaunchOrder {
  caller: Caller;
  prompt: string | null;
  withoutLayer: boolean;
}

/** Starts and ends the processes of one agent, with their layers. One at a time. */
export class Runner {
  launch: LiveLaunch | null = null;
  private scope = new Scope();

  constructor(
    private readonly saved: SavedAgent,
    private readonly adapter: Adapter,
    private readonly pane: Pane,
    private readonly surroundings: Surroundings,
  ) {}

  async start({ caller, prompt, withoutLayer }: LaunchOrder, owner: LaunchOwner): Promise<void> {
    const { saved, surroundings } = this;
    const installation = installationOf(saved, caller, surroundings);
    const scope = (this.scope = new Scope());
    try {
      const launch = await this.adapter.prepare({
        ...installation,
        model: saved.model,
        prompt,
        conversation: saved.conversation,
        dangerous: saved.dangerous,
        dangerousRevoked: saved.dangerousRevoked && !saved.dangerous,
        layer: this.adapter.cli ? this.makeLayer() : this.layer,
        listen: () => surroundings.openHooks((payload, gone) => this.launch?.driver.hook?.(payload, gone) ?? {}, scope),
        withoutLayer,
        silenceMs: surroundings.config.silence * 1000,
      });
      this.launch = new LiveLaunch(launch, this.pane, scope, owner);
    } catch (error) {
      scope.close();
      throw error;
    }
    saved.bypassed = this.launch.bypassesPermissions;
    // A process that has ended already may have left children, which its mark still finds.
    saved.process = identify(this.launch.pid) ?? { pid: this.launch.pid, start: 'ended' };
  }

  /** From here on nothing is heard from the launch, and its secret is void. */
  disconnect(): void {
    this.launch = null;
    try {
      this.scope.close();
    } catch (error) {
      this.surroundings.log(error);
    }
  }

  /** Resolves when nothing of the last launch is left. */
  async end(): Promise<void> {
    const { process } = this.saved;
    const mark = treeMark(this.surroundings.paths, this.saved.id);
    const ended = process && endTree({ roots: [process], marked: (each) => each === mark });
    this.disconnect();
    await ended;
    await this.paneIsFree();
    this.saved.process = null;
    try {
      this.removeLayer();
    } catch (error) {
      this.surroundings.log(error);
    }
  }

  private async paneIsFree(): Promise<void> {
    if (this.pane.pid === null) return;
    const waiting = new Scope();
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, PANE_EXIT_PATIENCE_MS);
      waiting.defer(() => clearTimeout(timer));
      waiting.defer(this.pane.exited.listen(resolve));
    });
    waiting.close();
  }

  private get layer(): string {
    return join(this.surroundings.paths.layers, this.saved.id);
  }

  private makeLayer(): string {
    this.removeLayer();
    makePrivateFolder(this.surroundings.paths.layers);
    makePrivateFolder(this.layer);
    return this.layer;
  }

  private removeLayer(): void {
    if (this.adapter.cli) rmSync(this.layer, { recursive: true, force: true });
  }
}
