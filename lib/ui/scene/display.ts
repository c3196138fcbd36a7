import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import { currentEra } from '../../panes/cells';
import { isLight } from '../../panes/colours';
import type { PaneView } from '../../panes/pane-view';
import type { Size } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import { needsYou, needsYouText } from '../chrome/agent-text';
import { shownTitle } from '../chrome/bars';
import { Sidebar } from '../chrome/sidebar';
import { Compositor } from '../draw/compositor';
import { Frame } from '../draw/frame';
import { type Drawn, Pacer } from '../draw/pacer';
import { Painter } from '../draw/painter';
import type { Abilities } from '../draw/writer';
import type { OuterTerminal } from '../outer/outer-terminal';
import { buildScene, emptyScene, type PaneSlot, type Scene } from './scene';
import type { Workspace } from '../workspace';

// Times show in minutes, so this is as often as the clock is worth a look.
const CLOCK_MS = 20_000;
// Some programs animate their title, and each change means a new scene.
const TITLE_MS = 500;

/** Keeps one terminal showing its workspace. */
export class Display {
  readonly pacer: Pacer;
  readonly compositor: Compositor;
  /** As last built: what the user sees, or is about to. */
  scene: Scene;
  private readonly sidebar = new Sidebar();
  private readonly clock: Timer;
  private target: { frame: Frame; painter: Painter; abilities: Abilities; era: number } | null = null;
  private sceneIsStale = true;
  private focused: PaneSlot | undefined;
  private outerTitle: string | null = null;
  private titles: string[] = [];
  private readonly titleTimer: Timer;

  constructor(
    private readonly workspace: Workspace,
    private readonly outer: OuterTerminal,
    private readonly size: () => Size,
    scope: Scope,
  ) {
    this.scene = emptyScene(workspace, size());
    this.pacer = new Pacer(scope, (what) => this.draw(what));
    this.compositor = new Compositor(
      (pane, what) => this.paneChanged(pane, what),
      (error) => workspace.terminal.log(error),
    );
    this.clock = new Timer(scope);
    this.titleTimer = new Timer(scope);
    scope.defer(() => this.compositor.dispose());
  }

  invalidate(): void {
    this.sceneIsStale = true;
    this.pacer.request('chrome');
  }

  /** For when the terminal may not show what it was sent. */
  repaint(): void {
    this.target = null;
    this.invalidate();
  }

  rebuildScene(): void {
    if (!this.sceneIsStale) return;
    this.sceneIsStale = false;
    this.scene = buildScene(this.workspace, this.size(), this.sidebar);
    this.focused = this.scene.slots.find((slot) => slot.focused && !slot.copy);
    this.outerTitle = this.outer.showsTitle ? this.title() : null;
    this.titles = this.scene.slots.map((slot) => shownTitle(slot.pane.title));
    this.clock.setIfIdle(CLOCK_MS, () => this.invalidate());
  }

  private paneChanged(pane: PaneView, what: 'cells' | 'title'): void {
    if (what === 'title') this.followTitles();
    else if (pane === this.focused?.pane && !pane.midFrame) this.pacer.requestAsEcho();
    else this.pacer.request('output');
  }

  private followTitles(): void {
    if (this.titleTimer.pending) return;
    if (this.scene.slots.every(({ pane }, index) => shownTitle(pane.title) === this.titles[index])) return;
    this.invalidate();
    this.titleTimer.set(TITLE_MS, () => this.followTitles());
  }

  private draw(what: 'all' | 'focused pane'): Drawn {
    const { workspace, outer } = this;
    const { frame, painter } = this.currentTarget();
    if (what === 'all') this.rebuildScene();
    const { scene } = this;
    const { theme, mouse } = workspace.config;
    const light = theme === 'auto' ? isLight(outer.appearance.background) : theme === 'light';
    const cursor = this.compositor.compose(scene, frame, light, what === 'focused pane');
    const typing = workspace.mode === 'pane' || workspace.popup !== null;
    const inField = scene.dialog ? scene.dialog.cursor : scene.sidebar?.cursor;
    if (scene.dialog || inField)
      frame.cursor =
        inField && inField.x < frame.cols && inField.y < frame.rows ? { ...inField, shape: 0, visible: true } : null;
    else frame.cursor = typing ? cursor : null;

    const tracking = this.focused?.pane.screen.modes.mouseTracking ?? 'NONE';
    frame.mouse = tracking === 'ANY' ? 'motion' : mouse || tracking !== 'NONE' ? 'drag' : 'off';
    frame.title = this.outerTitle;
    const bytes = painter.paint(frame);
    return { bytes: bytes.length, blocked: !outer.send(bytes) };
  }

  private title(): string {
    const { agents, agent, session, config } = this.workspace;
    const waiting = config.notify.title ? agents.filter(needsYou).length : 0;
    return plainLine(
      `${waiting > 0 ? `(${needsYouText(waiting)}) ` : ''}${agent ? `${agent.name} - ` : ''}nsq ${session.name}`,
    );
  }

  private currentTarget(): { frame: Frame; painter: Painter } {
    const { target } = this;
    const { abilities } = this.outer;
    const size = this.size();
    const era = currentEra();
    const fits = target?.frame.cols === size.cols && target.frame.rows === size.rows;
    if (fits && target.abilities === abilities && target.era === era) return target;
    this.sceneIsStale = true;
    this.rebuildScene();
    this.target = { frame: new Frame(size), painter: new Painter(size, abilities), abilities, era };
    return this.target;
  }
}
