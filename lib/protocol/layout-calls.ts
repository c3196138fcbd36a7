import * as z from 'zod/mini';
import { SIDES, type Tiling, TILINGS } from './actions';

const agent = z.string();
/** A tab's name, or its number from 1. */
const tab = z.string();

export const layoutCalls = {
  layout: z.object({}),
  /** Shows the agent's pane, and makes it the one that its tab opens on. */
  show: z.object({ agent }),
  zoom: z.object({ agent }),
  /** The active tab and the next tiling, unless they are given. */
  tile: z.object({ tab: z.optional(tab), tiling: z.optional(z.enum(TILINGS)) }),
  /** Moves the pane's right or lower border, or the opposite one where it has none. */
  resize: z.object({ agent, towards: z.enum(SIDES), cells: z.int().check(z.positive()) }),
  swap: z.object({ agent, other: agent }),
  /** To a new tab if none is given, or if none has that name. */
  moveToTab: z.object({ agent, tab: z.optional(tab) }),
  selectTab: z.object({ tab }),
  /** An empty name takes the name away. */
  renameTab: z.object({ tab: z.optional(tab), name: z.string() }),
};

interface TabInfo {
  number: number;
  name: string | null;
  active: boolean;
  tiling: Tiling | null;
  zoomed: string | null;
  /** By agent id, with the size that its program has. */
  panes: { id: string; cols: number; rows: number }[];
}

export interface LayoutResults {
  layout: TabInfo[];
  show: null;
  resize: null;
  selectTab: null;
}
