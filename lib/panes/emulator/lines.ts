import * as cell from '../cells';
import type { Scrollback } from '../scrollback/scrollback';
import { type ExtraSource, usedCells } from '../scrollback/packing';
import type { Core, Line } from './internals';
import { Links } from './links';

/** Converts between xterm's lines, which keep clusters and decorations on the side, and rows of cells. */
export class Lines implements ExtraSource {
  private readonly links: Links;
  private line!: Line;

  constructor(private readonly core: Core) {
    this.links = new Links(core);
  }

  cluster(column: number): string {
    return this.line._combined[column]!;
  }

  decoration(column: number, background: number): cell.Decoration {
    return this.links.decoration(this.line, column, background);
  }

  pack(line: Line, cols: number, scrollback: Scrollback): void {
    this.line = line;
    scrollback.push(line._data, usedCells(line._data, Math.min(line.length, cols)), line._isWrapped, this);
  }

  /** Fills `cells`, which is as wide as the screen. */
  read(line: Line, cells: Uint32Array): void {
    this.line = line;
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
}
