import * as cell from '../cells';
import type { Scrollback } from '../scrollback/scrollback';
import { type ExtraSource, usedCells } from '../scrollback/packing';
import type { Core, Line } from './internals';
import { extentOf } from './line-marks';
import { Links } from './links';

// A link's target is sent again for each stretch of cells that has it, and a row can be cut into many stretches.
const MAX_LINK_BYTES_PER_ROW = 8 << 10;

/** Converts between xterm's lines, which keep clusters and decorations on the side, and rows of cells. */
export class Lines implements ExtraSource {
  readonly links: Links;
  private line!: Line;
  private linkBytes = 0;
  private lastLink: string | null = null;
  private lastLinkColumn = 0;

  constructor(private readonly core: Core) {
    this.links = new Links(core);
  }

  cluster(column: number): string {
    return this.line._combined[column]!;
  }

  /** Asked from left to right. */
  decoration(column: number, background: number): cell.Decoration {
    const decoration = this.links.decoration(this.line, column, background);
    const { link } = decoration;
    if (link === null) return decoration;
    const lastWidth = this.line._data[this.lastLinkColumn * cell.WORDS]! >= cell.WIDE ? 2 : 1;
    if (link !== this.lastLink || column > this.lastLinkColumn + lastWidth) this.linkBytes += link.length;
    this.lastLink = link;
    this.lastLinkColumn = column;
    if (this.linkBytes > MAX_LINK_BYTES_PER_ROW) decoration.link = null;
    return decoration;
  }

  pack(line: Line, cols: number, scrollback: Scrollback): void {
    this.begin(line);
    scrollback.push(line._data, usedCells(line._data, Math.min(extentOf(line), cols)), line._isWrapped, this);
  }

  /** Fills `cells`, which is as wide as the screen. */
  read(line: Line, cells: Uint32Array): void {
    this.begin(line);
    cells.set(line._data.length > cells.length ? line._data.subarray(0, cells.length) : line._data);
    for (let at = 0; at < cells.length; at += cell.WORDS) {
      const content = cells[at]!;
      const background = cells[at + 2]!;
      if (content & cell.CLUSTER)
        cells[at] = cell.clusterContent(this.cluster(at / cell.WORDS), content >> cell.WIDTH_SHIFT);
      if (background & cell.DECORATED)
        cells[at + 2] = cell.decoratedBackground(background, this.decoration(at / cell.WORDS, background));
    }
  }

  unpack(cells: Uint32Array, continues: boolean): Line {
    const line = this.core._bufferService.buffers.normal.getBlankLine(undefined, continues);
    line._data.set(cells);
    for (let at = 0; at < cells.length; at += cell.WORDS) {
      const decoration = cell.decorationOf(cells[at + 2]!);
      if (cells[at]! & cell.CLUSTER) line._combined[at / cell.WORDS] = cell.textOf(cells[at]!);
      if (!decoration) continue;
      line._data[at + 2] = (cells[at + 2]! & ~cell.COLOUR) | decoration.background;
      line._extendedAttrs[at / cell.WORDS] = this.links.attributes(decoration);
    }
    return line;
  }

  private begin(line: Line): void {
    this.line = line;
    this.linkBytes = 0;
    this.lastLink = null;
  }
}
