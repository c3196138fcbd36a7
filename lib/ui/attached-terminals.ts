import type { Config } from '../config/types';
import type { Appearance } from '../panes/colours';
import type { TabView } from '../panes/layout/layout';
import type { Environment } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import type { AttachOptions, SessionPort } from './session-port';
import { TerminalConnection, type TerminalGroup } from './terminal-connection';

// A command waits for this, so a terminal on a slow line is left to its own client to reset.
const DETACH_PATIENCE_MS = 3000;

interface Alert {
  title: string;
  body: string;
  bell: boolean;
  /** The terminal's own notification. */
  terminal: boolean;
}

/** The attached terminals. Each has its own tab. That of the one last typed in is the session's active tab. */
export class AttachedTerminals {
  /** The one last typed in comes first. */
  private connections: TerminalConnection[] = [];
  private readonly leaving = new Set<TerminalConnection>();
  private readonly group: TerminalGroup;
  private appearance: Appearance | null = null;
  /** The terminal whose size each tab has. */
  private readonly sizedBy = new WeakMap<TabView, TerminalConnection>();

  constructor(
    private readonly session: SessionPort,
    config: Config,
    log: (error: unknown) => void,
  ) {
    this.group = {
      session,
      config,
      log,
      typedIn: (connection) => this.putFirst(connection),
      isLastUsed: (connection) => connection === this.lastUsed,
      focusMoved: () => this.showLastUsed(),
      changed: () => this.fitPanes('settled'),
      left: (connection) => this.remove(connection),
    };
  }

  get count(): number {
    return this.connections.length;
  }

  attach(terminal: Terminal, options: AttachOptions): void {
    const connection = new TerminalConnection(terminal, options, this.group);
    this.relayFromPanes(connection);
    this.putFirst(connection);
    connection.start();
  }

  async detachAll(message: string): Promise<void> {
    for (const connection of this.connections) connection.leave(message);
    const patience = setTimeout(() => this.leaving.forEach((connection) => connection.letGo()), DETACH_PATIENCE_MS);
    await Promise.all([...this.leaving].map(({ gone }) => gone));
    clearTimeout(patience);
  }

  /** The theme, the mouse and the sidebar's place follow the config. */
  configChanged(): void {
    for (const connection of this.connections) connection.repaint();
    this.fitPanes('settled');
  }

  focus(agentId: string): void {
    this.lastUsed?.workspace.enter(agentId);
  }

  /** Only the terminal last used goes along when its pane is hidden. */
  focusedAgents(): string[] {
    const focus = this.lastUsed?.workspace.focus;
    return focus ? [focus] : [];
  }

  /** Whether it has the focus in a terminal that has not reported losing its own. */
  isWatched(agentId: string): boolean {
    return this.connections.some(({ workspace }) => workspace.watched === agentId);
  }

  /** Gives the environment of a terminal on this machine if none there is known to show a notification. */
  alert({ title, body, bell, terminal }: Alert): Environment | null {
    for (const connection of this.connections) {
      if (bell) connection.outer.ring();
      if (terminal) connection.outer.notify(title, body);
      connection.flush();
    }
    const local = this.connections.filter(({ outer }) => outer.isLocal);
    if (!terminal || local.some(({ outer }) => outer.showsNotifications)) return null;
    return local[0]?.workspace.options.caller.env ?? null;
  }

  private relayFromPanes(connection: TerminalConnection): void {
    const { panes } = this.session;
    const { scope } = connection;
    scope.defer(
      panes.rang.listen(() => {
        connection.outer.ring();
        connection.flush();
      }),
    );
    scope.defer(panes.copied.listen((text) => connection === this.lastUsed && connection.setClipboard(text)));
  }

  /** A read-only terminal never counts. */
  private get lastUsed(): TerminalConnection | undefined {
    return this.connections.find(({ workspace }) => !workspace.options.readOnly);
  }

  private putFirst(connection: TerminalConnection): void {
    if (this.connections[0] === connection) return;
    this.connections = [connection, ...this.connections.filter((other) => other !== connection)];
    this.showLastUsed();
    this.fitPanes('now');
  }

  private showLastUsed(): void {
    const focus = this.lastUsed?.workspace.focus;
    if (focus) this.session.showPane(focus);
  }

  /** Of those that show the tab, the one last typed in. A tab that none shows keeps its size while that terminal stays. */
  private sizerOf(tab: TabView, lastUsed: TerminalConnection): TerminalConnection {
    const showing = this.connections.find(({ workspace }) => !workspace.options.readOnly && workspace.tab === tab);
    const sizer = showing ?? this.connections.find((each) => each === this.sizedBy.get(tab)) ?? lastUsed;
    this.sizedBy.set(tab, sizer);
    return sizer;
  }

  private fitPanes(when: 'now' | 'settled'): void {
    const { lastUsed } = this;
    if (!lastUsed) return;
    this.session.setPaneArea(lastUsed.area, when, (tab) => this.sizerOf(tab, lastUsed).area);
    if (this.appearance === lastUsed.outer.appearance) return;
    this.appearance = lastUsed.outer.appearance;
    this.session.setPaneColours(this.appearance);
  }

  private remove(connection: TerminalConnection): void {
    this.connections = this.connections.filter((other) => other !== connection);
    this.leaving.add(connection);
    void connection.gone.then(() => this.leaving.delete(connection));
    this.showLastUsed();
    this.fitPanes('settled');
  }
}
