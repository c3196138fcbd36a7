import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Timer } from '../lifetime/timer';
import type { SessionPaths } from '../protocol/paths';
import { Saver } from '../store/saver';
import { FORMAT, type SavedState } from '../store/state';
import { replaceFile } from '../store/write-file';

// Gathers the changes of one moment, such as a dragged border, into one write.
const SAVE_SOON_MS = 50;
// How long before nsq's own signal a shutdown may have ended a shell.
const SHUTDOWN_LEAD_MS = 3000;

type Contents = Pick<SavedState, 'agents' | 'layout'>;

/** Writes the session's state as it changes, and knows whether saving works. */
export class StateKeeper {
  readonly failureChanged = new Signal();
  private readonly scope = new Scope();
  private readonly saver = new Saver(() => this.write(), this.scope);
  private readonly savers = new Set<Saver>();
  private readonly forget = new Timer(this.scope);
  private beforeShellsClosed: Contents | null = null;
  private frozen: Contents | null = null;
  private clean = false;
  private written = '';

  constructor(
    private readonly paths: SessionPaths,
    private readonly contents: () => Contents,
  ) {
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

  /** A shell is about to close. Some shells leave on a shutdown's signal just as they do on `exit`. */
  rememberBriefly(): void {
    this.beforeShellsClosed ??= this.contents();
    this.forget.set(SHUTDOWN_LEAD_MS, () => (this.beforeShellsClosed = null));
  }

  /** From here on the list of agents and the layout stay as they are. */
  freeze(bySignal: boolean): Promise<void> {
    const now = this.contents();
    const earlier = bySignal ? this.beforeShellsClosed : null;
    const closedShells =
      earlier?.agents.filter((saved) => saved.exitCode !== null && !now.agents.includes(saved)) ?? [];
    this.frozen = earlier ? { agents: [...now.agents, ...closedShells], layout: earlier.layout } : now;
    return this.save();
  }

  /** The last write, after every process has ended. */
  async close(): Promise<void> {
    this.clean = true;
    const since = new Date().toISOString();
    for (const saved of this.frozen?.agents ?? []) if (!saved.stopped && saved.exitCode === null) saved.since = since;
    await this.save();
  }

  private async write(): Promise<void> {
    const state: SavedState = { version: FORMAT, clean: this.clean, ...(this.frozen ?? this.contents()) };
    const text = `${JSON.stringify(state, null, 1)}\n`;
    if (text === this.written) return;
    await replaceFile(this.paths.state, text, this.paths.previousState);
    this.written = text;
  }
}
