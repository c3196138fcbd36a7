import type { Config } from '../config/types';
import type { Scope } from '../lifetime/scope';
import type { Appearance } from '../panes/colours';
import type { Terminal } from '../protocol/terminal';
import { type Company, View } from './view';
import type { AttachOptions, SessionPort } from './session-port';

interface Alert {
  title: string;
  body: string;
  bell: boolean;
  /** The terminal's own notification. */
  terminal: boolean;
}

/** The attached terminals. The one last typed in gives the panes their size and their colours. */
export class AttachedTerminals {
  /** The one that leads comes first. */
  private views: View[] = [];
  private readonly leaving = new Set<Promise<void>>();
  private readonly company: Company;
  private appearance: Appearance | null = null;

  constructor(
    private readonly workspace: SessionPort,
    config: Config,
    log: (error: unknown) => void,
  ) {
    this.company = {
      workspace,
      config,
      log,
      used: (view, how) => (how === 'typed' ? this.promote(view) : this.followLeader('settled')),
      left: (view) => this.remove(view),
    };
  }

  get count(): number {
    return this.views.length;
  }

  attach(terminal: Terminal, options: AttachOptions): void {
    const view = new View(terminal, options, this.company);
    this.views.push(view);
    this.relayFromPanes(view, view.scope);
    this.promote(view);
    this.followLeader('now');
    view.start();
  }

  async detachAll(message: string): Promise<void> {
    for (const view of this.views) view.leave(message);
    await Promise.all(this.leaving);
  }

  focus(agentId: string): void {
    this.leader?.state.enter(agentId);
  }

  /** Whether it has the focus in a terminal that has not reported losing its own. */
  isWatched(agentId: string): boolean {
    return this.views.some((view) => view.state.watched === agentId);
  }

  alert({ title, body, bell, terminal }: Alert): void {
    for (const view of this.views) {
      if (bell) view.outer.ring();
      if (terminal) view.outer.notify(title, body);
      view.flush();
    }
  }

  private relayFromPanes(view: View, scope: Scope): void {
    const { panes } = this.workspace;
    scope.defer(
      panes.rang.listen(() => {
        view.outer.ring();
        view.flush();
      }),
    );
    scope.defer(panes.copied.listen((text) => view === this.leader && view.setClipboard(text)));
  }

  private get leader(): View | undefined {
    return this.views.find((view) => !view.state.options.readOnly);
  }

  private promote(view: View): void {
    if (this.views[0] === view) return;
    this.views = [view, ...this.views.filter((other) => other !== view)];
    this.followLeader('now');
  }

  private followLeader(when: 'now' | 'settled'): void {
    const { leader } = this;
    if (!leader) return;
    const { panes } = this.workspace;
    panes.setArea(leader.area, when);
    if (this.appearance !== leader.outer.appearance) panes.setAppearance((this.appearance = leader.outer.appearance));
  }

  private remove(view: View): void {
    this.views = this.views.filter((other) => other !== view);
    this.leaving.add(view.gone);
    void view.gone.then(() => this.leaving.delete(view.gone));
    this.followLeader('settled');
  }
}
