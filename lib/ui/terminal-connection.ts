import type { Config } from '../config/types';
import { Scope } from '../lifetime/scope';
import type { PaneView } from '../panes/pane-view';
import { lostKeyWarnings } from '../protocol/bindings';
import type { Size } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import { offerProject } from './dialogs/apply';
import { CutOff } from './dialogs/cut-off';
import { offeringTrust } from './dialogs/trust';
import { Display } from './scene/display';
import { MAX_PASTE_BYTES } from './input/decoder';
import { Keyboard } from './input/keyboard';
import { Pointer } from './input/pointer';
import { TypeAhead } from './input/type-ahead';
import { OuterTerminal, type UserEvent } from './outer/outer-terminal';
import { regionsOf } from './scene/regions';
import { noteUserIsHere } from './welcome-back';
import { type TerminalPort, Workspace } from './workspace';
import type { AttachOptions, SessionPort } from './session-port';

// What a terminal that reports no size is taken for, and the most that one is believed.
const FALLBACK_SIZE: Size = { cols: 80, rows: 24 };
const MAX_SIZE: Size = { cols: 2000, rows: 1000 };

/** What the attached terminals share, and how each tells their list about itself. */
export interface TerminalGroup {
  readonly session: SessionPort;
  readonly config: Config;
  log(error: unknown): void;
  typedIn(connection: TerminalConnection): void;
  isLastUsed(connection: TerminalConnection): boolean;
  focusMoved(): void;
  /** Its room for panes, or its colours, may have changed. */
  changed(): void;
  left(connection: TerminalConnection): void;
}

/** Joins one attached terminal to its workspace: input in, frames out. */
export class TerminalConnection implements TerminalPort {
  /** Ends when drawing stops. */
  readonly scope = new Scope();
  readonly outer: OuterTerminal;
  readonly workspace: Workspace;
  /** Resolves once the terminal is given back or gone. */
  readonly gone: Promise<void>;
  private readonly connection = new Scope();
  private readonly display: Display;
  private readonly keyboard: Keyboard;
  private readonly pointer: Pointer;
  private readonly typeAhead = new TypeAhead<UserEvent>(this.scope, (event) => this.handle(event));
  private focusedPane: PaneView | undefined;
  private reported: { focus: string | null; isCovered: boolean } | null = null;
  private settling = false;

  constructor(
    private readonly terminal: Terminal,
    options: AttachOptions,
    private readonly group: TerminalGroup,
  ) {
    const { session, config } = group;
    const { scope, connection } = this;
    this.gone = new Promise((resolve) => connection.defer(resolve));
    this.outer = new OuterTerminal(terminal, options.caller, connection);
    const call = offeringTrust(options.call, () => this.workspace);
    this.workspace = new Workspace(session, config, { ...options, call }, this);
    this.display = new Display(this.workspace, this.outer, () => this.size, scope);
    const scene = (): Display['scene'] => this.display.scene;
    this.keyboard = new Keyboard(this.workspace, scene, () => this.display.pacer.expectEcho());
    this.pointer = new Pointer(this.workspace, scene, (pane) => this.display.compositor.originOf(pane));

    connection.defer(() => scope.close());
    connection.defer(terminal.closed.listen(() => connection.close()));
    scope.defer(() => group.left(this));
    scope.defer(() => this.focusedPane?.setFocused(this, false));
    scope.defer(terminal.drained.listen(() => this.display.pacer.resume()));
    scope.defer(terminal.resized.listen(() => this.resized()));
    scope.defer(this.outer.events.listen((event) => this.receive(event)));
    scope.defer(this.outer.learned.listen(() => this.redraw()));
    scope.defer(session.changed.listen(() => this.follow()));
    scope.defer(session.panes.layoutChanged.listen(() => this.follow()));
  }

  get size(): Size {
    const { cols, rows } = this.terminal.size;
    return {
      cols: Math.min(cols || FALLBACK_SIZE.cols, MAX_SIZE.cols),
      rows: Math.min(rows || FALLBACK_SIZE.rows, MAX_SIZE.rows),
    };
  }

  /** The room that this terminal has for panes. */
  get area(): Size {
    return regionsOf(this.size, this.group.config.sidebar, this.workspace.state.sidebar.hidden).panes;
  }

  get isLastUsed(): boolean {
    return this.group.isLastUsed(this);
  }

  focusMoved(): void {
    this.group.focusMoved();
  }

  start(): void {
    this.outer.enter();
    this.follow();
    if (!this.workspace.options.isReturning) noteUserIsHere(this.workspace, 'attached');
    if (this.workspace.options.wasCovered) this.workspace.open(new CutOff());
    const warnings = lostKeyWarnings(this.group.config);
    if (warnings.length > 0) this.workspace.say(`${warnings.join(' ')} The command palette still has it.`, true);
    this.display.pacer.drawNow();
    // A new shell's prompt is waited for as an echo is.
    this.display.pacer.expectEcho();
    if (this.workspace.options.wasEmpty) void offerProject(this.workspace);
  }

  redraw(): void {
    this.display.invalidate();
    if (this.settling) return;
    this.settling = true;
    queueMicrotask(() => this.settle());
  }

  repaint(): void {
    this.display.repaint();
  }

  rebuildScene(): void {
    this.display.rebuildScene();
  }

  holdInputFor(work: Promise<unknown>): void {
    this.typeAhead.holdFor(work);
  }

  setClipboard(text: string): void {
    this.outer.copy(text);
    this.flush();
  }

  /** Sends what was given to `outer`. */
  flush(): void {
    this.display.pacer.request('chrome');
  }

  leave(message = `Detached from ${this.group.session.name}. The agents go on: \`nsq\` brings them back.`): void {
    if (this.scope.closed) return;
    this.scope.close();
    this.outer.leave(() => {
      if (this.connection.closed) return;
      this.connection.close();
      this.terminal.release(message);
    });
  }

  /** Stops waiting for a terminal that is being left. */
  letGo(): void {
    this.outer.stopWaiting();
  }

  log(error: unknown): void {
    this.group.log(error);
  }

  private resized(): void {
    this.workspace.fitPopup();
    // Even at the same size: the terminal may have been smaller in between, and lost cells.
    this.display.repaint();
    this.group.changed();
  }

  private follow(): void {
    this.workspace.followSession();
    this.keyboard.follow();
    for (const dialog of this.workspace.state.dialogs) dialog.follow?.();
  }

  /** Tells the session what a burst of changes to the state has come to. */
  private settle(): void {
    const { workspace } = this;
    this.settling = false;
    if (this.scope.closed) return;
    this.keyboard.follow();
    this.group.changed();
    if (workspace.options.readOnly) return;
    this.reportFocus();
    const pane = workspace.state.focus.terminalFocused && !workspace.popup ? workspace.pane : undefined;
    if (pane !== this.focusedPane) this.focusedPane?.setFocused(this, false);
    this.focusedPane = pane;
    pane?.setFocused(this, true);
    if (workspace.watched !== null && workspace.agent?.unread)
      workspace.calls.make('seen', { agent: workspace.watched }).catch(() => {});
  }

  private reportFocus(): void {
    const { focus, isCovered, options } = this.workspace;
    if (focus === this.reported?.focus && isCovered === this.reported.isCovered) return;
    this.reported = { focus, isCovered };
    options.focused?.(focus, isCovered);
  }

  private receive(event: UserEvent): void {
    // What was typed ahead was meant for what the call would have made, and must not land elsewhere.
    if (event.type === 'key' && this.keyboard.cancelsSubmission(event.key)) this.typeAhead.discard();
    this.typeAhead.push(event);
  }

  private handle(event: UserEvent): void {
    const { workspace } = this;
    if (this.scope.closed) return;
    try {
      if (event.type === 'focus') return workspace.dispatch({ type: 'terminal-focus-changed', focused: event.focused });
      if (event.type !== 'mouse' || event.mouse.action === 'press') this.group.typedIn(this);
      if (event.type === 'mouse' && event.mouse.action === 'press') this.keyboard.interrupt();
      if (event.type === 'key') this.keyboard.key(event.key);
      else if (event.type === 'paste') this.keyboard.paste(event.text);
      else if (event.type === 'mouse') this.pointer.handle(event.mouse);
      else
        workspace.say(
          `That paste is over ${MAX_PASTE_BYTES >> 20} MB, and was dropped. Save it to a file and name that.`,
          true,
        );
      // After the key, which would clear what this says.
      if (event.type !== 'mouse' || event.mouse.action === 'press') noteUserIsHere(workspace, 'key');
    } catch (error) {
      workspace.showError(error);
    }
  }
}
