import type { Config } from '../config/types';
import { Refusal } from '../errors/refusal';
import type { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import { type Keystroke, typedText } from '../panes/input/keys';
import type { TabView } from '../panes/layout/layout';
import { panesOf } from '../panes/layout/tree';
import type { Pane } from '../panes/pane';
import type { PaneView } from '../panes/pane-view';
import type { AgentInfo } from '../protocol/agent-info';
import type { Program, Size } from '../protocol/program';
import { counted } from '../text/count';
import { HostCalls } from './calls/host-calls';
import { causeOf } from './calls/made-call';
import { errorText } from './calls/error-text';
import { passesFilter } from './chrome/agent-text';
import { CopyMode } from './copy/copy-mode';
import type { Dialog } from './dialogs/dialog';
import { Keymap } from './input/keymap';
import { StrayKeyFilter } from './input/stray-keys';
import { popupRect } from './scene/regions';
import type { AttachOptions, SessionPort } from './session-port';
import type { SessionChanged, WorkspaceEvent } from './state/events';
import type { Focus } from './state/focus';
import { shownForMs } from './state/message';
import type { Popup } from './state/popup';
import { INITIAL_STATE, nextState, type WorkspaceState } from './state/workspace-state';

type PlainEventType =
  | 'leader-pressed'
  | 'action-key-pressed'
  | 'sidebar-entered'
  | 'sidebar-toggled'
  | 'filter-entered'
  | 'filter-changed'
  | 'terminal-focus-changed'
  | 'message-cleared';

/** What a workspace asks of the terminal that shows it. */
export interface TerminalPort {
  readonly scope: Scope;
  readonly size: Size;
  readonly isLastUsed: boolean;
  focusMoved(): void;
  /** Something other than a pane's content has changed. */
  redraw(): void;
  repaint(): void;
  rebuildScene(): void;
  /** Keys wait, for a moment at most, since where they go depends on this. */
  holdInputFor(work: Promise<unknown>): void;
  setClipboard(text: string): void;
  leave(): void;
  log(error: unknown): void;
}

/**
 * One terminal's place in the session. It alone writes its state: each method turns what happened into an event for the
 * pure parts in state/, and does what they cannot, such as timers and calls.
 */
export class Workspace {
  readonly keymap: Keymap;
  readonly calls: HostCalls;
  readonly options: Readonly<Omit<AttachOptions, 'call'>>;
  /** Outside the state, since every key counts in it. */
  readonly strayKeys = new StrayKeyFilter();
  private current = INITIAL_STATE;
  private readonly messageTimer: Timer;
  private popupPane: Pane | null = null;
  /** The tab that the focus was last in, to stay in when its pane goes away. */
  private lastTab: TabView | undefined;

  constructor(
    readonly session: SessionPort,
    readonly config: Config,
    { call, ...options }: AttachOptions,
    readonly terminal: TerminalPort,
  ) {
    this.keymap = new Keymap(config);
    this.calls = new HostCalls(call, this);
    this.options = options;
    this.messageTimer = new Timer(terminal.scope);
    this.current = nextState(this.current, this.sessionNow());
    if (options.focus !== null && session.panes.pane(options.focus)) {
      this.current = nextState(this.current, { type: 'agent-selected', id: options.focus });
      this.current = nextState(this.current, { type: 'pane-entered' });
    }
    terminal.scope.defer(() => this.popupPane?.dispose());
  }

  get state(): WorkspaceState {
    return this.current;
  }

  get agents(): readonly AgentInfo[] {
    return this.state.sidebar.agents;
  }

  /** Those that the sidebar's filter lets through. */
  get listed(): readonly AgentInfo[] {
    return this.agents.filter((agent) => passesFilter(agent, this.state.sidebar.filter));
  }

  get isInSidebar(): boolean {
    return this.mode === 'sidebar' || this.mode === 'filter';
  }

  get focus(): string | null {
    return this.state.focus.id;
  }

  get mode(): Focus['mode'] {
    return this.state.focus.mode;
  }

  /** The one on top. */
  get dialog(): Dialog | undefined {
    return this.state.dialogs.at(-1);
  }

  get popup(): Popup | null {
    return this.state.popup;
  }

  get agent(): AgentInfo | undefined {
    return this.agents.find((agent) => agent.id === this.focus);
  }

  get pane(): PaneView | undefined {
    return this.focus === null ? undefined : this.session.panes.pane(this.focus);
  }

  get tab(): TabView | undefined {
    return this.focus === null ? undefined : this.session.panes.layout.tabOf(this.focus);
  }

  get copyMode(): CopyMode | undefined {
    return this.focus === null ? undefined : this.state.copy.modes.get(this.focus);
  }

  /** Keys go to something other than the focused pane. */
  get isCovered(): boolean {
    return this.mode !== 'pane' || Boolean(this.dialog ?? this.popup ?? this.copyMode);
  }

  /** The agent that the user is looking at. One that is passed over in the sidebar stays unread. */
  get watched(): string | null {
    return this.state.focus.terminalFocused && !this.popup && !this.dialog && !this.isInSidebar ? this.focus : null;
  }

  /** For an event that needs nothing done beside it. The others have a method each. */
  dispatch(event: WorkspaceEvent & { type: PlainEventType }): void {
    this.apply(event);
  }

  followSession(): void {
    const typedTo = this.dialog || this.popup ? null : this.focus;
    this.apply(this.sessionNow());
    if (typedTo !== null && typedTo !== this.focus) this.strayKeys.trip('The focus has moved to another pane');
  }

  /** The pane that a tab opens on. */
  entranceOf(tab: TabView): string | null {
    const { panes } = this.session;
    const candidates = [tab.zoomed, tab.focus, this.state.focus.previous, ...panesOf(tab.root)];
    return candidates.find((id) => id !== null && panes.pane(id) && panes.layout.tabOf(id) === tab) ?? null;
  }

  /** Moves the focus, and leaves the mode as it is. */
  select(id: string): void {
    if (!this.session.panes.pane(id)) return;
    this.apply({ type: 'agent-selected', id });
    this.strayKeys.rest();
    this.terminal.focusMoved();
  }

  /** Keys go to that pane from now on, or to the focused one. */
  enter(id: string | null = this.focus): void {
    if (id !== null && id !== this.focus) this.select(id);
    this.apply({ type: 'pane-entered' });
  }

  /** A move: in the sidebar it selects, and anywhere else it lands in the pane. */
  moveTo(id: string): void {
    if (this.isInSidebar) this.select(id);
    else this.enter(id);
  }

  /** A letter that means nothing where it was typed is part of a sentence, whose next letter might. */
  takeForProse(key: Keystroke): void {
    if (typedText(key) !== null) this.strayKeys.tripForProse(performance.now());
  }

  beginCopyMode(id: string, byMouse: boolean): CopyMode {
    const mode = this.state.copy.modes.get(id) ?? new CopyMode(this.session.panes.pane(id)!, byMouse);
    this.apply({ type: 'copy-mode-began', id, mode });
    return mode;
  }

  endCopyMode(mode: CopyMode): void {
    this.apply({ type: 'copy-mode-ended', mode });
  }

  copyText(text: string): void {
    this.apply({ type: 'text-copied', text });
    this.terminal.setClipboard(text);
    const lines = text.split('\n').length;
    this.say(`Copied ${lines > 1 ? counted(lines, 'line') : counted([...text].length, 'character')}.`);
  }

  open(dialog: Dialog): void {
    this.apply({ type: 'dialog-opened', dialog });
  }

  close(dialog: Dialog): void {
    this.apply({ type: 'dialog-closed', dialog });
    dialog.closed?.();
  }

  isOpen(dialog: Dialog): boolean {
    return this.state.dialogs.includes(dialog);
  }

  openPopup(program: Program, title: string, kind: Popup['kind'], onExit?: () => void): void {
    if (this.terminal.scope.closed) return;
    this.closePopup();
    const pane = this.session.newPopupPane(popupRect(this.terminal.size));
    this.popupPane = pane;
    this.apply({ type: 'popup-opened', pane, title, kind });
    pane.exited.listen((code) => {
      if (code !== 0) this.say(`The ${kind} failed: ${pane.text(1) || `exit code ${code}`}`, true);
      this.closePopup();
      onExit?.();
    });
    void pane.spawn(program);
  }

  fitPopup(): void {
    this.popupPane?.resize(popupRect(this.terminal.size));
  }

  closePopup(): void {
    this.popupPane?.dispose();
    this.popupPane = null;
    this.apply({ type: 'popup-closed' });
  }

  /** For a change inside a dialog or a copy mode. A change of the state is drawn by itself. */
  redraw(): void {
    this.terminal.redraw();
  }

  holdInputFor(work: Promise<unknown>): void {
    this.terminal.holdInputFor(work.catch((error) => this.showError(error)));
  }

  say(text: string, isError = false): void {
    this.apply({ type: 'message-shown', text, isError });
    this.messageTimer.set(shownForMs({ text, isError }), () => this.apply({ type: 'message-cleared' }));
  }

  showError(error: unknown): void {
    const cause = causeOf(error);
    if (!(cause instanceof Refusal)) this.terminal.log(cause);
    this.say(errorText(error, this.keymap), true);
  }

  refuseIfReadOnly(): boolean {
    if (this.options.readOnly) this.say('This terminal is read-only. Attach without --read-only to act.', true);
    return this.options.readOnly;
  }

  private apply(event: WorkspaceEvent): void {
    this.current = nextState(this.current, event);
    this.lastTab = this.tab;
    this.redraw();
  }

  private sessionNow(): SessionChanged {
    const { panes } = this.session;
    const { tabs, active } = panes.layout;
    const { isLastUsed } = this.terminal;
    const ownTab = isLastUsed || this.options.readOnly ? undefined : tabs.find((tab) => tab === this.lastTab);
    const tab = ownTab ?? active;
    return {
      type: 'session-changed',
      agents: this.session.agents(),
      panes: tabs.flatMap(({ root }) => panesOf(root)).filter((id) => panes.pane(id)),
      visible: panes.visible(),
      entrance: tab ? this.entranceOf(tab) : null,
      isLastUsed,
      readOnly: this.options.readOnly,
    };
  }
}
