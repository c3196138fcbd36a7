import type { Side } from '../../protocol/actions';
import type { Size } from '../../protocol/program';
import type { Node, Split } from './tree';

export interface Rect extends Size {
  x: number;
  y: number;
}

/** A pane's place. Its first row is its title, which is also the border with the pane above. */
export interface Tile extends Rect {
  id: string;
}

export const TITLE_ROWS = 1;
/** No split or resize makes a tile smaller. */
export const SMALLEST_TILE: Size = { cols: 8, rows: TITLE_ROWS + 2 };

const BORDER_COLS = 1;
// In less, the CLIs' dialogs cannot be read.
const READABLE_TILE: Size = { cols: 34, rows: TITLE_ROWS + 6 };

export function contentOf(tile: Rect): Rect {
  return { x: tile.x, y: tile.y + TITLE_ROWS, cols: tile.cols, rows: Math.max(0, tile.rows - TITLE_ROWS) };
}

export function contains(rect: Rect, x: number, y: number): boolean {
  return x >= rect.x && x < rect.x + rect.cols && y >= rect.y && y < rect.y + rect.rows;
}

function partRects({ split, parts }: Split, rect: Rect): Rect[] {
  const gap = split === 'row' ? BORDER_COLS : 0;
  const room = Math.max(0, (split === 'row' ? rect.cols : rect.rows) - gap * (parts.length - 1));
  const total = parts.reduce((sum, part) => sum + part.share, 0);
  let shares = 0;
  let start = 0;
  return parts.map(({ share }, index) => {
    const end = Math.round((room * (shares += share)) / total);
    const [offset, length] = [start + gap * index, end - start];
    start = end;
    return split === 'row'
      ? { ...rect, x: rect.x + offset, cols: length }
      : { ...rect, y: rect.y + offset, rows: length };
  });
}

function tilesIn(node: Node, rect: Rect): Tile[] {
  if (typeof node === 'string') return [{ ...rect, id: node }];
  return partRects(node, rect).flatMap((part, index) => tilesIn(node.parts[index]!.node, part));
}

export function tilesOf(node: Node, { cols, rows }: Size): Tile[] {
  return tilesIn(node, { x: 0, y: 0, cols, rows });
}

export function allFit(node: Node, area: Size, least: Size): boolean {
  return tilesOf(node, area).every((tile) => tile.cols >= least.cols && tile.rows >= least.rows);
}

function readableSize(node: Node): Size {
  if (typeof node === 'string') return READABLE_TILE;
  const sizes = node.parts.map((part) => readableSize(part.node));
  const cols = sizes.map((size) => size.cols);
  const rows = sizes.map((size) => size.rows);
  return node.split === 'row'
    ? { cols: cols.reduce((sum, each) => sum + BORDER_COLS + each), rows: Math.max(...rows) }
    : { cols: Math.max(...cols), rows: rows.reduce((sum, each) => sum + each) };
}

/** Whether the panes are too small to use wherever their borders are put. One that the user made small does not count. */
export function isCramped(node: Node, area: Size): boolean {
  const needed = readableSize(node);
  return typeof node !== 'string' && (needed.cols > area.cols || needed.rows > area.rows);
}

/** The tile on that side which shares the most of its edge. */
export function neighbour(tiles: Tile[], of: Tile, side: Side): Tile | undefined {
  const touches = (tile: Tile): boolean =>
    ({
      left: tile.x + tile.cols + BORDER_COLS === of.x,
      right: of.x + of.cols + BORDER_COLS === tile.x,
      up: tile.y + tile.rows === of.y,
      down: of.y + of.rows === tile.y,
    })[side];
  const shared = (tile: Tile): number =>
    side === 'left' || side === 'right'
      ? Math.min(tile.y + tile.rows, of.y + of.rows) - Math.max(tile.y, of.y)
      : Math.min(tile.x + tile.cols, of.x + of.cols) - Math.max(tile.x, of.x);
  return tiles
    .filter((tile) => tile !== of && touches(tile) && shared(tile) > 0)
    .sort((a, b) => shared(b) - shared(a))[0];
}

/** Moves the nearest border after the pane, or else before it. Null if it has none in that direction. */
function shifted(
  node: Node,
  rect: Rect,
  id: string,
  split: Split['split'],
  cells: number,
  after: boolean,
): Node | null {
  if (typeof node === 'string') return null;
  const rects = partRects(node, rect);
  const index = node.parts.findIndex((part, at) => tilesIn(part.node, rects[at]!).some((tile) => tile.id === id));
  const inner = shifted(node.parts[index]!.node, rects[index]!, id, split, cells, after);
  if (inner) return { ...node, parts: node.parts.with(index, { ...node.parts[index]!, node: inner }) };
  const first = after ? index : index - 1;
  if (node.split !== split || first < 0 || first + 1 === node.parts.length) return null;
  const parts = node.parts.map((part, at) => {
    const length = split === 'row' ? rects[at]!.cols : rects[at]!.rows;
    return { node: part.node, share: length + (at === first ? cells : at === first + 1 ? -cells : 0) };
  });
  return { split, parts };
}

/** Moves the pane's right or lower border, or the opposite one if that is the area's edge, as far as there is room. */
export function moveBorder(root: Node, area: Size, id: string, towards: Side, cells: number): Node {
  const split = towards === 'left' || towards === 'right' ? 'row' : 'column';
  const sign = towards === 'left' || towards === 'up' ? -1 : 1;
  const rect = { x: 0, y: 0, ...area };
  for (let distance = Math.min(cells, Math.max(area.cols, area.rows)); distance > 0; distance--) {
    const moved =
      shifted(root, rect, id, split, sign * distance, true) ?? shifted(root, rect, id, split, sign * distance, false);
    if (moved && allFit(moved, area, SMALLEST_TILE)) return moved;
  }
  return root;
}
