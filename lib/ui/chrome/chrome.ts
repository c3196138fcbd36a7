import Box from 'blessed/lib/widgets/box.js';
import Screen from 'blessed/lib/widgets/screen.js';
import * as cell from '../../panes/cells';
import type { Rect } from '../../panes/layout/geometry';
import { glyphsOf } from '../../panes/width';
import type { Size } from '../../protocol/program';
import { plainText } from '../../text/plain';
import { clip, type Line, type Span, spread } from './spans';
import { type Role, styleOf } from './theme';

/** A piece of chrome: the sidebar, a bar, a dialog. */
export interface Panel {
  rect: Rect;
  lines: Line[];
  /** A line around it, with a column of padding inside. */
  border?: { title: string; role: Role };
}

/** What a panel's border and padding take on each side. */
export const BORDER_INSET = { x: 2, y: 1 };

const DEFAULT_COLOUR = 0x1ff;

// The host decides how the process ends.
Screen.bind = () => {};

/** A blessed screen with no terminal behind it. A real `Program` would read terminfo and run `tmux -V`. */
function offScreen({ cols, rows }: Size): Screen {
  const nothing = (): void => {};
  const tput = { unicode: true };
  const screen = new Screen({
    program: { cols, rows, tput, isAlt: true, options: {}, setupTput: nothing, on: nothing },
  });
  screen.lines = Array.from({ length: rows }, () => Array.from({ length: cols }, () => [screen.dattr, ' ']));
  screen._borderStops = {};
  return screen;
}

function colourWord(colour: number): number {
  return colour === DEFAULT_COLOUR ? 0 : cell.INDEXED | colour;
}

/** The targets of those of blessed's cells that are links. */
const links = new WeakMap<object, string>();

function withLink(background: number, link: string | undefined): number {
  if (link === undefined) return background;
  return cell.decoratedBackground(0, { background, underline: 0, underlineColour: 0, link });
}

function cellsOf(row: Screen['lines'][number]): Uint32Array {
  const cells = new Uint32Array(row.length * cell.WORDS);
  for (let x = 0, at = 0; x < row.length; x++) {
    const attributes = row[x]![0];
    const flags = attributes >> 18;
    const look = (flags & 1 ? cell.BOLD : 0) | (flags & 2 ? cell.UNDERLINE : 0) | (flags & 8 ? cell.INVERSE : 0);
    cells[at++] = cell.contentWord(row[x]![1], row[x + 1]?.[1] === '');
    cells[at++] = colourWord((attributes >> 9) & DEFAULT_COLOUR) | look;
    cells[at++] = withLink(colourWord(attributes & DEFAULT_COLOUR), links.get(row[x]!));
  }
  return cells;
}

/**
 * Draws a panel as a blessed box, and returns its rows of cells. The text goes straight into the box's cells:
 * blessed's own content path has other widths than a pane, and takes escape sequences for styles.
 */
function renderPanel({ rect, lines, border }: Panel, light: boolean): Uint32Array[] {
  if (rect.cols <= 0 || rect.rows <= 0) return [];
  const screen = offScreen(rect);
  const framed = border && {
    border: 'line' as const,
    padding: { left: 1, right: 1 },
    style: { border: styleOf(border.role, false, light) },
  };
  const box = new Box({ screen, parent: screen, left: 0, top: 0, width: rect.cols, height: rect.rows, ...framed });
  box.render();

  const write = (spans: Span[], left: number, y: number, width: number, selectedFrom: number | null): void => {
    const selected = selectedFrom !== null;
    const row = screen.lines[y]!;
    let x = left;
    const plain = spans.map(([text, role, link]): Span => [plainText(text).replace(/[\t\n]/g, ' '), role, link]);
    for (const [text, role = 'plain', link] of selected ? spread(plain, [], width) : clip(plain, width)) {
      const attributes = box.sattr(styleOf(role, selected && x - left >= selectedFrom, light));
      for (const glyph of glyphsOf(text)) {
        row[x++] = [attributes, glyph.text];
        if (link !== undefined) links.set(row[x - 1]!, link);
        if (glyph.width === 2) row[x++] = [attributes, ''];
      }
    }
  };
  const width = Math.max(0, rect.cols - box.iwidth);
  if (border?.title) write([[` ${border.title} `, 'strong']], 1, 0, width, null);
  lines.slice(0, Math.max(0, rect.rows - box.iheight)).forEach(({ spans, selected, selectedFrom = 0 }, index) => {
    write(spans, box.ileft, box.itop + index, width, selected ? selectedFrom : null);
  });
  return screen.lines.map(cellsOf);
}

/** Renders only what differs from the pass before: the lines of a plain panel, or the whole of one with a border. */
export class PanelCache {
  private last = new Map<string, Uint32Array[]>();
  private next = new Map<string, Uint32Array[]>();

  beginPass(): void {
    this.last = this.next;
    this.next = new Map();
  }

  rows(panel: Panel, light: boolean): Uint32Array[] {
    const { rect, border } = panel;
    const setting = `${rect.cols} ${light} ${cell.currentEra()} `;
    if (border) {
      const key = setting + JSON.stringify(panel);
      this.next.set(key, this.last.get(key) ?? renderPanel(panel, light));
      return this.next.get(key)!;
    }
    const lines = Array.from({ length: rect.cols > 0 ? rect.rows : 0 }, (_, row) => panel.lines[row] ?? { spans: [] });
    const keys = lines.map((line) => setting + JSON.stringify(line));
    const missing = new Map(keys.flatMap((key, row) => (this.last.has(key) ? [] : [[key, lines[row]!]])));
    const rendered = renderPanel({ rect: { ...rect, rows: missing.size }, lines: [...missing.values()] }, light);
    [...missing.keys()].forEach((key, row) => this.last.set(key, [rendered[row]!]));
    for (const key of keys) this.next.set(key, this.last.get(key)!);
    return keys.map((key) => this.next.get(key)![0]!);
  }
}
