import type { Config } from '../config/types';
import { Scope } from '../lifetime/scope';
import type { Pane } from '../panes/pane';
import type { Program, Size } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import { Inbox } from './dialogs/inbox';
import { Display } from './display';
import { MAX_PASTE_BYTES } from './input/decoder';
import { Keyboard } from './input/keyboard';
import { Pointer } from './input/pointer';
import { TypeAhead } from './input/type-ahead';
import { OuterTerminal, type UserEvent } from './outer/outer-terminal';
import { popupRect, regionsOf } from './regions';
import { type ViewPort, ViewState } from './view-state';
import type { AttachOptions, SessionPort } from './session-port';

// What a terminal that reports no size is taken for, and the most that one is believed.
const FALLBACK_SIZE: Size = { cols: 80, rows: 24 };
const MAX_SIZE: Size = { cols: 2000, rows: 1000 };

/** What a view needs from the others. */
export interface Company {
  readonly workspace: SessionPort;
  readonly config: Config;
  log(error: unknown): void;
  /** The user has typed in this view, or it has changed its size. */
  used(view: View, how: 'typed' | 'changed'): void;
  left(view: View): void;
}

/** One attached terminal. */
export class View implements ViewPort {
  /** Ends when the view stops drawing. */
  readonly scope = new Scope();
  readonly outer: OuterTerminal;
  readonly state: ViewState;
  /** Resolves once the terminal is given back or gone. */
  readonly gone: Promise<void>;
  private readonly connection = new Scope();
  private readonly display: Display;
  private readonly keyboard: Keyboard;
  private readonly pointer: Pointer;
  private readonly typeAhead = new TypeAhead<UserEvent>(this.scope, (event) => this.handle(event));
  private focusedPane: Pane | undefined;
  private settling = false;

  constructor(
    private readonly terminal: Terminal,
    options: AttachOptions,
    private readonly company: Company,
  ) {
    const { workspace, config } = company;
    const { scope, connection } = this;
    this.gone = new Promise((resolve) => connection.defer(resolve));
    this.outer = new OuterTerminal(terminal, options.caller, connection);
    this.state = new ViewState(workspace, config, options, this);
    this.display = new Display(this.state, this.outer, () => this.size, scope);
    const scene = (): Display['scene'] => this.display.scene;
    this.keyboard = new Keyboard(this.state, scene, () => this.display.pacer.expectEcho());
    this.pointer = new Pointer(this.state, scene, (pane) => this.display.compositor.originOf(pane));

    connection.defer(() => scope.close());
    connection.defer(terminal.closed.listen(() => connection.close()));
    scope.defer(() => company.left(this));
    scope.defer(() => this.focusedPane?.setFocused(this, false));
    scope.defer(() => this.closePopup());
    scope.defer(terminal.drained.listen(() => this.display.pacer.resume()));
    scope.defer(terminal.resized.listen(() => this.resized()));
    scope.defer(this.outer.events.listen((event) => this.typeAhead.push(event)));
    scope.defer(this.outer.learned.listen(() => this.redraw()));
    scope.defer(workspace.changed.listen(() => this.follow()));
    scope.defer(workspace.panes.layoutChanged.listen(() => this.follow()));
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
    return regionsOf(this.size, this.company.config.sidebar, this.state.sidebarHidden).panes;
  }

  start(): void {
    this.outer.enter();
    if (this.state.options.focus !== null) this.state.enter(this.state.options.focus);
    this.follow();
    this.display.pacer.drawNow();
    // A new shell's prompt is waited for as an echo is.
    this.display.pacer.expectEcho();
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

  openPopup(program: Program, title: string): void {
    this.closePopup();
    const pane = this.company.workspace.panes.loosePane(popupRect(this.size));
    this.state.popup = { pane, title };
    pane.exited.listen((code) => {
      if (code !== 0) this.state.say(`The pager failed: ${pane.text(1) || `exit code ${code}`}`, true);
      this.closePopup();
    });
    pane.spawn(program);
    this.redraw();
  }

  closePopup(): void {
    this.state.popup?.pane.dispose();
    this.state.popup = null;
    this.redraw();
  }

  leave(message = `Detached from ${this.company.workspace.name}. The agents go on: \`nsq\` brings them back.`): void {
    if (this.scope.closed) return;
    this.scope.close();
    this.outer.leave(() => {
      if (this.connection.closed) return;
      this.connection.close();
      this.terminal.release(message);
    });
  }

  log(error: unknown): void {
    this.company.log(error);
  }

  private resized(): void {
    this.state.popup?.pane.resize(popupRect(this.size));
    // Even at the same size: the terminal may have been smaller in between, and lost cells.
    this.display.repaint();
    this.company.used(this, 'changed');
  }

  private follow(): void {
    this.state.follow();
    this.keyboard.follow();
    for (const dialog of [...this.state.dialogs]) if (dialog instanceof Inbox) dialog.follow();
    this.redraw();
  }

  /** Tells the session what a burst of changes to the state has come to. */
  private settle(): void {
    const { state } = this;
    this.settling = false;
    if (this.scope.closed) return;
    this.keyboard.follow();
    this.company.used(this, 'changed');
    if (state.options.readOnly) return;
    const pane = state.terminalFocused && !state.popup ? state.pane : undefined;
    if (pane !== this.focusedPane) this.focusedPane?.setFocused(this, false);
    (this.focusedPane = pane)?.setFocused(this, true);
    if (state.watched !== null && state.agent?.unread)
      state.options.call('seen', { agent: state.watched }).catch(() => {});
  }

  private handle(event: UserEvent): void {
    const { state } = this;
    if (this.scope.closed) return;
    try {
      if (event.type === 'focus') {
        state.terminalFocused = event.focused;
        return this.redraw();
      }
      if (event.type !== 'mouse' || event.mouse.action === 'press') this.company.used(this, 'typed');
      if (event.type === 'key') this.keyboard.key(event.key);
      else if (event.type === 'paste') this.keyboard.paste(event.text);
      else if (event.type === 'mouse') this.pointer.handle(event.mouse);
      else
        state.say(
          `That paste is over ${MAX_PASTE_BYTES >> 20} MB, and was dropped. Save it to a file and name that.`,
          true,
        );
    } catch (error) {
      state.complain(error);
    }
  }
}
