import type { Config } from '../config/types';
import type { Appearance } from '../panes/colours';
import type { Terminal } from '../protocol/terminal';
import type { AttachOptions, SessionPort } from './session-port';
import { TerminalConnection, type TerminalGroup } from './terminal-connection';

interface Alert {
  title: string;
  body: string;
  bell: boolean;
  /** The terminal's own notification. */
  terminal: boolean;
}

/** The attached terminals. The one last typed in gives the panes their size and their colours. */
export class AttachedTerminals {
  /** The one last typed in comes first. */
  private connections: TerminalConnection[] = [];
  private readonly leaving = new Set<Promise<void>>();
  private readonly group: TerminalGroup;
  private appearance: Appearance | null = null;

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
      changed: () => this.fitPanes('settled'),
      left: (connection) => this.remove(connection),
    };
  }

  get count(): number {
    return this.connections.length;
  }

  attach(terminal: Terminal, options: AttachOptions): void {
    const connection = new TerminalConnection(terminal, options, this.group);
    this.connections.push(connection);
    this.relayFromPanes(connection);
    this.putFirst(connection);
    this.fitPanes('now');
    connection.start();
  }

  async detachAll(message: string): Promise<void> {
    for (const connection of this.connections) connection.leave(message);
    await Promise.all(this.leaving);
  }

  focus(agentId: string): void {
    this.lastUsed?.workspace.enter(agentId);
  }

  /** The agent that each terminal types to. */
  focusedAgents(): string[] {
    return this.connections.flatMap(({ workspace }) => (workspace.options.readOnly ? [] : (workspace.focus ?? [])));
  }

  /** Whether it has the focus in a terminal that has not reported losing its own. */
  isWatched(agentId: string): boolean {
    return this.connections.some(({ workspace }) => workspace.watched === agentId);
  }

  alert({ title, body, bell, terminal }: Alert): void {
    for (const connection of this.connections) {
      if (bell) connection.outer.ring();
      if (terminal) connection.outer.notify(title, body);
      connection.flush();
    }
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
    this.fitPanes('now');
  }

  private fitPanes(when: 'now' | 'settled'): void {
    const { lastUsed } = this;
    if (!lastUsed) return;
    this.session.setPaneArea(lastUsed.area, when);
    if (this.appearance === lastUsed.outer.appearance) return;
    this.appearance = lastUsed.outer.appearance;
    this.session.setPaneColours(this.appearance);
  }

  private remove(connection: TerminalConnection): void {
    this.connections = this.connections.filter((other) => other !== connection);
    this.leaving.add(connection.gone);
    void connection.gone.then(() => this.leaving.delete(connection.gone));
    this.fitPanes('settled');
  }
}
