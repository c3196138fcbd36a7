import type { Release } from '../../lifetime/scope';
import { BUTTON, isWheel, type Mouse } from '../../panes/input/mouse';
import { contains, type Tile } from '../../panes/layout/geometry';
import type { PaneView } from '../../panes/pane-view';
import { BORDER_INSET } from '../chrome/chrome';
import { perform } from '../actions/perform';
import type { CopyMode } from '../copy/copy-mode';
import type { PaneSlot, Scene } from '../scene/scene';
import type { Workspace } from '../workspace';

const WHEEL_LINES = 3;
const MULTI_CLICK_MS = 400;
const SIDES = { x: { back: 'left', forward: 'right' }, y: { back: 'up', forward: 'down' } } as const;

/** What the button that is down has taken hold of. It gets every event until the release. */
interface Grab {
  slot?: PaneSlot;
  move(mouse: Mouse): void;
  release(mouse: Mouse): void;
}

function wheelStep({ button }: Mouse): number {
  if (button === BUTTON.wheelUp) return -1;
  return button === BUTTON.wheelDown ? 1 : 0;
}

/** Sends each mouse event to what is under it. */
export class Pointer {
  private grab: Grab | null = null;
  private releaseSizes: Release | null = null;
  private lastClick = { x: -1, y: -1, at: -Infinity, count: 0 };

  constructor(
    private readonly workspace: Workspace,
    private readonly scene: () => Scene,
    private readonly originOf: (pane: PaneView) => { x: number; y: number },
  ) {
    workspace.terminal.scope.defer(() => this.releaseSizes?.());
  }

  handle(mouse: Mouse): void {
    if (this.grab?.slot && this.isGone(this.grab.slot)) this.grab = null;
    const { grab } = this;
    if (grab && mouse.action === 'move' && mouse.button !== BUTTON.none) return grab.move(mouse);
    // Any other event but the wheel means that the button is up, even if its release was lost.
    if (grab && !isWheel(mouse)) {
      this.grab = null;
      grab.release(mouse);
    }
    if (mouse.action === 'release') return;
    const scene = this.scene();
    const slot = scene.slots.find((each) => contains(each.rect, mouse.x, mouse.y) && !this.isGone(each));
    const inSidebar = scene.sidebar && contains(scene.sidebar.rect, mouse.x, mouse.y);
    if (this.workspace.dialog) this.inDialog(mouse, scene);
    else if (slot && !inSidebar) this.inPane(mouse, slot);
    else if (mouse.action === 'press' && this.workspace.config.mouse) this.inChrome(mouse, scene);
  }

  private isGone({ id, pane }: PaneSlot): boolean {
    return pane !== (id === null ? this.workspace.popup?.pane : this.workspace.session.panes.pane(id));
  }

  private inDialog(mouse: Mouse, { dialog: panel }: Scene): void {
    const dialog = this.workspace.dialog!;
    if (!panel) return;
    const line = mouse.y - panel.rect.y - BORDER_INSET.y;
    const column = mouse.x - panel.rect.x - BORDER_INSET.x;
    if (mouse.action === 'move' && mouse.button === BUTTON.left && dialog.drag) dialog.drag(line, column);
    else if (mouse.action !== 'press') return;
    else if (isWheel(mouse)) dialog.scroll?.(wheelStep(mouse) * WHEEL_LINES);
    else if (contains(panel.rect, mouse.x, mouse.y)) dialog.click?.(line, column);
    this.workspace.redraw();
  }

  private inChrome(mouse: Mouse, scene: Scene): void {
    const { workspace } = this;
    const { sidebar, regions, tiles } = scene;
    if (sidebar && contains(sidebar.rect, mouse.x, mouse.y)) {
      const stepped = workspace.listed[workspace.listed.indexOf(workspace.agent!) + wheelStep(mouse)];
      const agent = isWheel(mouse) ? stepped : sidebar.rows[mouse.y - sidebar.rect.y]?.agent;
      if (!agent) return;
      return isWheel(mouse) ? workspace.moveTo(agent.id) : workspace.enter(agent.id);
    }
    if (mouse.button !== BUTTON.left) return;
    // On a phone, a tap is the quickest way to a sidebar that has no room of its own.
    if (contains(regions.status, mouse.x, mouse.y) && !workspace.popup)
      return perform(workspace.isInSidebar ? 'enter-pane' : 'sidebar', workspace, scene);
    if (sidebar && !regions.sidebarHasOwnRoom && contains(regions.sidebar, mouse.x, mouse.y)) return;
    if (contains(regions.tabs, mouse.x, mouse.y)) {
      const opens = scene.tabTargets.find(({ end }) => mouse.x - regions.tabs.x < end)?.opens;
      if (opens === 'inbox') perform('inbox', workspace, scene);
      else if (opens) workspace.enter(workspace.entranceOf(opens));
      return;
    }
    const titled = tiles.find((tile) => contains(tile, mouse.x, mouse.y));
    if (titled) workspace.enter(titled.id);
    const above = titled && tiles.find((tile) => contains(tile, mouse.x, mouse.y - 1));
    const left = titled ? undefined : tiles.find((tile) => contains(tile, mouse.x - 1, mouse.y));
    if (above) this.dragBorder(above, 'y');
    else if (left && left.x + left.cols < regions.panes.x + regions.panes.cols) this.dragBorder(left, 'x');
  }

  /** The border to the right of the tile, or under it. */
  private dragBorder(tile: Tile, axis: 'x' | 'y'): void {
    const { workspace } = this;
    if (workspace.options.readOnly) return;
    const release = workspace.session.holdPaneSizes();
    this.releaseSizes = release;
    // One call at a time, each from where the border really is by then.
    let moves: Promise<unknown> = Promise.resolve();
    const moveTo = async (mouse: Mouse): Promise<void> => {
      const now = this.scene().tiles.find(({ id }) => id === tile.id);
      const by = now ? mouse[axis] - now[axis] - (axis === 'x' ? now.cols : now.rows) : 0;
      const towards = by < 0 ? SIDES[axis].back : SIDES[axis].forward;
      // At its limit the border just stays.
      if (by !== 0)
        await workspace.calls.make('resize', { agent: tile.id, towards, cells: Math.abs(by) }).catch(() => {});
      workspace.terminal.rebuildScene();
    };
    this.grab = {
      move: (mouse) => void (moves = moves.then(() => moveTo(mouse))),
      release: () => void moves.then(release),
    };
  }

  private inPane(mouse: Mouse, slot: PaneSlot): void {
    const { workspace } = this;
    const { pane, id } = slot;
    const copy = id === null ? undefined : workspace.state.copy.modes.get(id);
    const toProgram =
      !copy && !workspace.options.readOnly && pane.pid !== null && pane.screen.modes.mouseTracking !== 'NONE';
    if (mouse.action === 'move') return toProgram && slot.focused ? this.forward(mouse, slot) : undefined;
    if (!workspace.config.mouse && !(toProgram && slot.focused)) return;
    if (isWheel(mouse)) return toProgram ? this.forward(mouse, slot) : this.scroll(wheelStep(mouse), slot, copy);
    const wasFocused = slot.focused;
    if (id !== null) workspace.enter(id);
    if (toProgram) {
      // A click that only chooses the pane must not press a button of its dialog.
      if (!wasFocused && workspace.agent?.requests.length) return;
      this.forward(mouse, slot);
      this.grab = {
        slot,
        move: (next) => this.forward(next, slot),
        release: (next) => this.forward({ ...next, action: 'release', button: mouse.button }, slot),
      };
    } else if (id !== null && mouse.button === BUTTON.left) {
      this.select(mouse, id, slot);
    }
  }

  private forward(mouse: Mouse, { pane, rect }: PaneSlot): void {
    const origin = this.originOf(pane);
    const within = (value: number, length: number): number => Math.max(0, Math.min(value, length - 1));
    pane.point({
      ...mouse,
      x: within(mouse.x - rect.x + origin.x, pane.screen.cols),
      y: within(mouse.y - rect.y + origin.y, pane.screen.rows),
    });
  }

  private scroll(step: number, { id, pane }: PaneSlot, open: CopyMode | undefined): void {
    const { workspace } = this;
    if (step === 0) return;
    if (!open && pane.screen.modes.alternateScreen && pane.pid !== null) {
      // As terminals do for a pager or an editor.
      const arrow = { name: step < 0 ? 'Up' : 'Down', ctrl: false, alt: false, shift: false };
      for (let line = 0; line < WHEEL_LINES && !workspace.options.readOnly; line++) pane.press(arrow);
      return;
    }
    if (id === null || (!open && step > 0)) return;
    const copy = workspace.beginCopyMode(id, true);
    copy.scroll(step * WHEEL_LINES);
    if (copy.byMouse && copy.top === copy.lowestTop && !copy.selection) workspace.endCopyMode(copy);
    workspace.redraw();
  }

  private select(press: Mouse, id: string, slot: PaneSlot): void {
    const { pane, rect } = slot;
    const { workspace, lastClick } = this;
    const now = performance.now();
    const again = lastClick.x === press.x && lastClick.y === press.y && now - lastClick.at < MULTI_CLICK_MS;
    const count = again ? lastClick.count + 1 : 1;
    this.lastClick = { x: press.x, y: press.y, at: now, count };
    const point = (copy: CopyMode, { x, y }: Mouse): void =>
      copy.moveTo({ row: copy.top + y - rect.y, col: x - rect.x });
    let copy: CopyMode | undefined;
    const begin = (): CopyMode => {
      const fresh = !workspace.state.copy.modes.has(id);
      copy = workspace.beginCopyMode(id, true);
      if (fresh) {
        copy.top += this.originOf(pane).y;
        copy.height = rect.rows;
      }
      point(copy, press);
      copy.selection = null;
      return copy;
    };
    if (count === 2) begin().selectWord();
    else if (count > 2) begin().select('line');
    else if (workspace.state.copy.modes.has(id)) begin();
    this.grab = {
      slot,
      move: (mouse) => {
        if (!copy?.selection) begin().select('cell');
        point(copy!, mouse);
        workspace.redraw();
      },
      release: () => {
        const text = copy?.selectedText();
        if (text) workspace.copyText(text);
        if (copy) copy.selection = null;
        if (copy?.byMouse && copy.top >= copy.rows.length - pane.screen.rows) workspace.endCopyMode(copy);
        workspace.redraw();
      },
    };
  }
}
