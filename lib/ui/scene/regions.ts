import type { Config } from '../../config/types';
import type { Rect } from '../../panes/layout/geometry';
import type { Size } from '../../protocol/program';

const SIDEBAR_COLS = { least: 26, most: 38, share: 0.18 };
// With less than this left for the panes, the sidebar shows only while it has the focus.
const LEAST_PANE_COLS = 44;
// Below this the tab bar gives its row to the panes.
const LEAST_ROWS_WITH_TABS = 8;

export interface Regions {
  /** With its rule. It may lie over the panes. */
  sidebar: Rect;
  sidebarHasOwnRoom: boolean;
  tabs: Rect;
  panes: Rect;
  status: Rect;
}

export function regionsOf({ cols, rows }: Size, { side, width }: Config['sidebar'], sidebarHidden: boolean): Regions {
  const fitted = Math.max(SIDEBAR_COLS.least, Math.min(SIDEBAR_COLS.most, Math.round(cols * SIDEBAR_COLS.share)));
  const wanted = width ?? fitted;
  const hasRoom = cols - wanted >= LEAST_PANE_COLS;
  // What it would leave of a pane is of no use, so it takes that too.
  const sidebarCols = hasRoom ? wanted : cols;
  const sidebarHasOwnRoom = !sidebarHidden && hasRoom;
  const taken = sidebarHasOwnRoom ? sidebarCols : 0;
  const x = side === 'left' ? taken : 0;
  const tabRows = rows >= LEAST_ROWS_WITH_TABS ? 1 : 0;
  return {
    sidebar: { x: side === 'left' ? 0 : cols - sidebarCols, y: 0, cols: sidebarCols, rows: rows - 1 },
    sidebarHasOwnRoom,
    tabs: { x, y: 0, cols: cols - taken, rows: tabRows },
    panes: { x, y: tabRows, cols: cols - taken, rows: rows - 1 - tabRows },
    status: { x: 0, y: rows - 1, cols, rows: 1 },
  };
}

/** A popup covers all but the bottom line. */
export function popupRect({ cols, rows }: Size): Rect {
  return { x: 0, y: 0, cols, rows: rows - 1 };
}
