import type { Config } from '../config/types';
import { messageOf, Refusal } from '../errors/refusal';
import type { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import type { Tab } from '../panes/layout/saved';
import { panesOf } from '../panes/layout/tree';
import type { Pane } from '../panes/pane';
import type { AgentInfo } from '../protocol/agent-info';
import type { Outcome } from '../protocol/calls';
import type { Program } from '../protocol/program';
import { counted } from '../text/count';
import { inSidebarOrder } from './chrome/agent-text';
import { CopyMode } from './copy/copy-mode';
import type { Dialog } from './dialogs/dialog';
import { Keymap } from './input/keymap';
import { TypingGuard } from './input/typing-guard';
import type { AttachOptions, SessionPort } from './session-port';

const MESSAGE_MS = 4000;
const ERROR_MS = 10_000;

/** What a view's state asks of the view. */
export interface ViewPort {
  readonly scope: Scope;
  /** Something other than a pane's content has changed. */
  redraw(): void;
  repaint(): void;
  rebuildScene(): void;
  openPopup(program: Program, title: string): void;
  closePopup(): void;
  /** Keys wait, for a moment at most, since where they go depends on this. */
  holdInputFor(work: Promise<unknown>): void;
  setClipboard(text: string): void;
  leave(): void;
  log(error: unknown): void;
}

/** One terminal's place in the session: its focus, dialogs and copy modes. */
export class ViewState {
  readonly keymap: Keymap;
  readonly guard = new TypingGuard();
  readonly dialogs: Dialog[] = [];
  readonly copyModes = new Map<string, CopyMode>();
  /** `leader` is the sidebar for one key. */
  mode: 'pane' | 'leader' | 'sidebar' = 'pane';
  agents: AgentInfo[] = [];
  /** The agent that is typed to, which is also the one selected in the sidebar. */
  focus: string | null = null;
  lastFocus: string | null = null;
  sidebarHidden = false;
  terminalFocused = true;
  /** A pager over everything else. */
  popup: { pane: Pane; title: string } | null = null;
  message: { text: string; isError: boolean } | null = null;
  lastCopied: string | null = null;
  private readonly messageTimer: Timer;
  private entered: string | null = null;
  private entrance: string | null = null;
  /** While the host has not yet shown what this view asked for, the layout is no guide to the focus. */
  private pendingShows = 0;

  constructor(
    readonly workspace: SessionPort,
    readonly config: Config,
    readonly options: AttachOptions,
    readonly view: ViewPort,
  ) {
    this.keymap = new Keymap(config);
    this.messageTimer = new Timer(view.scope);
    this.follow();
  }

  get agent(): AgentInfo | undefined {
    return this.agents.find((agent) => agent.id === this.focus);
  }

  get pane(): Pane | undefined {
    return this.focus === null ? undefined : this.workspace.panes.pane(this.focus);
  }

  get tab(): Tab | undefined {
    return this.focus === null ? undefined : this.workspace.panes.layout.tabOf(this.focus);
  }

  get copyMode(): CopyMode | undefined {
    return this.focus === null ? undefined : this.copyModes.get(this.focus);
  }

  /** The agent that the user is looking at. */
  get watched(): string | null {
    return this.terminalFocused && !this.popup && this.dialogs.length === 0 ? this.focus : null;
  }

  /** Catches up with the session. A pane that is gone, or out of sight, gives up the focus. */
  follow(): void {
    const { panes } = this.workspace;
    this.agents = inSidebarOrder(this.workspace.agents());
    for (const id of this.copyModes.keys()) if (!panes.pane(id)) this.copyModes.delete(id);
    const { active } = panes.layout;
    const entrance = active ? this.entranceOf(active) : null;
    // A read-only terminal may look around, and goes along when the others move.
    const staysPut = this.options.readOnly
      ? entrance === this.entrance
      : this.pendingShows > 0 || panes.visible().includes(this.focus!);
    this.entrance = entrance;
    if (this.pane && staysPut) return;
    const typedTo = this.dialogs.length === 0 && !this.popup ? this.focus : null;
    this.focus = entrance;
    if (this.mode === 'pane') this.entered = entrance;
    if (typedTo !== null && typedTo !== entrance) this.guard.trip('The focus has moved to another pane');
  }

  /** The pane that a tab opens on. */
  entranceOf(tab: Tab): string | null {
    const { panes } = this.workspace;
    const candidates = [tab.zoomed, tab.focus, this.lastFocus, ...panesOf(tab.root)];
    return candidates.find((id) => id !== null && panes.pane(id) && panes.layout.tabOf(id) === tab) ?? null;
  }

  /** Moves the focus, and leaves the mode as it is. */
  select(id: string): void {
    if (!this.workspace.panes.pane(id)) return;
    this.focus = id;
    this.guard.rest();
    this.redraw();
    if (this.options.readOnly) return;
    this.pendingShows++;
    this.run(
      this.options.call('show', { agent: id }).finally(() => {
        this.pendingShows--;
        this.follow();
        this.redraw();
      }),
    );
  }

  /** Keys go to that pane from now on, or to the focused one. */
  enter(id: string | null = this.focus): void {
    if (id !== null && id !== this.focus) this.select(id);
    if (this.entered !== this.focus) this.lastFocus = this.entered;
    this.entered = this.focus;
    this.mode = 'pane';
    this.redraw();
  }

  beginCopyMode(id: string, byMouse: boolean): CopyMode {
    const copy = this.copyModes.get(id) ?? new CopyMode(this.workspace.panes.pane(id)!, byMouse);
    this.copyModes.set(id, copy);
    return copy;
  }

  endCopyMode(copy: CopyMode): void {
    for (const [id, each] of this.copyModes) if (each === copy) this.copyModes.delete(id);
  }

  copyText(text: string): void {
    this.lastCopied = text;
    this.view.setClipboard(text);
    const lines = text.split('\n').length;
    this.say(`Copied ${lines > 1 ? counted(lines, 'line') : counted([...text].length, 'character')}.`);
  }

  open(dialog: Dialog): void {
    this.dialogs.push(dialog);
    this.redraw();
  }

  close(dialog: Dialog): void {
    if (this.dialogs.includes(dialog)) this.dialogs.splice(this.dialogs.indexOf(dialog), 1);
    this.redraw();
  }

  redraw(): void {
    this.view.redraw();
  }

  holdInputFor(work: Promise<unknown>): void {
    this.view.holdInputFor(work.catch((error) => this.complain(error)));
  }

  /** Shows what a call says, or why it was refused. */
  run(call: Promise<Outcome | null | void>): void {
    this.report(call).catch((error) => this.complain(error));
  }

  /** As `run`, but a refusal is the caller's to show. */
  async report(call: Promise<Outcome | null | void>): Promise<void> {
    const outcome = await call;
    if (outcome) this.say(outcome.message);
  }

  say(text: string, isError = false): void {
    this.message = { text, isError };
    this.messageTimer.set(isError ? ERROR_MS : MESSAGE_MS, () => this.clearMessage());
    this.redraw();
  }

  clearMessage(): void {
    if (this.message) this.redraw();
    this.message = null;
  }

  complain(error: unknown): void {
    if (!(error instanceof Refusal)) this.view.log(error);
    this.say(messageOf(error), true);
  }

  refuseIfReadOnly(): boolean {
    if (this.options.readOnly) this.say('This terminal is read-only. Attach without --read-only to act.', true);
    return this.options.readOnly;
  }
}
