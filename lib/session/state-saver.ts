import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Timer } from '../lifetime/timer';
import { Saver } from '../store/saver';
import type { SavedState } from '../store/state';
import { StateFile } from '../store/state-file';
import { replaceFile } from '../store/write-file';
import { identify } from '../system/process-table';
import type { Agent } from './agent/agent';
import { savedFormOf } from './agent/record';
import type { SessionServices } from './services';

// Gathers the changes of one moment, such as a dragged border, into one write.
const SAVE_SOON_MS = 50;
// How long before nsq's own signal a shutdown may have ended a shell.
const SHUTDOWN_LEAD_MS = 3000;

interface Contents {
  agents: Agent[];
  layout: unknown;
}

/** Writes the session's state as it changes, and knows whether saving works. */
export class StateSaver {
  readonly failureChanged = new Signal();
  private readonly scope = new Scope();
  private readonly saver = new Saver(() => this.write(), this.scope);
  private readonly savers = new Set<Saver>();
  private readonly forgetClosedShells = new Timer(this.scope);
  private readonly host = identify(process.pid);
  private readonly emptyState: SavedState;
  private file: StateFile;
  private beforeShellsClosed: Contents | null = null;
  private frozen: Contents | null = null;
  private clean = false;

  /** Fields of `loaded` that this version does not know are saved again. */
  constructor(
    loaded: SavedState,
    private readonly contents: () => Contents,
    private readonly services: SessionServices,
  ) {
    this.emptyState = { ...loaded, agents: [], layout: null };
    this.file = new StateFile(services.paths);
    this.follow(this.saver, this.scope);
  }

  /** Why saving fails, if it does. */
  get failure(): string | null {
    return [...this.savers].find(({ failure }) => failure !== null)?.failure ?? null;
  }

  /** Counts another saver's failures as the session's, for the life of the scope. */
  follow(saver: Saver, scope: Scope): void {
    this.savers.add(saver);
    scope.defer(saver.failureChanged.listen(() => this.failureChanged.emit()));
    scope.defer(() => {
      this.savers.delete(saver);
      if (saver.failure !== null) this.failureChanged.emit();
    });
  }

  saveSoon(): void {
    this.saver.schedule(SAVE_SOON_MS);
  }

  save(): Promise<void> {
    return this.saver.flush();
  }

  /** For when what was written has been deleted. */
  saveAllAgain(): void {
    this.file = new StateFile(this.services.paths);
    this.saveSoon();
  }

  /** A shell is about to close. Some shells leave on a shutdown's signal just as they do on `exit`. */
  rememberBriefly(): void {
    this.beforeShellsClosed ??= this.contents();
    this.forgetClosedShells.set(SHUTDOWN_LEAD_MS, () => (this.beforeShellsClosed = null));
  }

  /** From here on the list of agents and the layout stay as they are. */
  freeze(bySignal: boolean): Promise<void> {
    const now = this.contents();
    const earlier = bySignal ? this.beforeShellsClosed : null;
    const closedShells =
      earlier?.agents.filter((agent) => agent.phase === 'exited' && !now.agents.includes(agent)) ?? [];
    this.frozen = earlier ? { agents: [...now.agents, ...closedShells], layout: earlier.layout } : now;
    return this.save();
  }

  /** The last write, after every process has ended. */
  close(): Promise<void> {
    this.clean = true;
    return this.save();
  }

  private async write(): Promise<void> {
    const [ownsFolder, host] = await Promise.all([this.services.ownsFolder(), this.host]);
    const { agents, layout } = this.frozen ?? this.contents();
    const saved = agents.map(({ record }) => savedFormOf(record));
    const state = { ...this.emptyState, clean: this.clean, host: host ?? undefined, agents: saved, layout };
    if (ownsFolder) return this.file.write(state);
    // The state is another host's now. This copy keeps the ids of the conversations.
    await replaceFile(`${this.services.paths.state}.displaced-${process.pid}`, JSON.stringify(state, null, 1));
  }
}
