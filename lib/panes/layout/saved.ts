import * as z from 'zod/mini';
import { type Tiling, TILINGS } from '../../protocol/actions';
import type { Size } from '../../protocol/program';
import { type Node, panesOf } from './tree';

export interface Tab {
  /** Null until the user names it. */
  name: string | null;
  root: Node;
  /** The tiling that the tab keeps as panes come and go. Null once the user has arranged it. */
  tiling: Tiling | null;
  zoomed: string | null;
  /** Where a terminal that comes to this tab starts. */
  focus: string | null;
}

/** Part of the saved state: a field may be added if it is optional, and none may change. */
export interface SavedLayout {
  area: Size;
  active: number;
  tabs: Tab[];
}

const length = z.int().check(z.gte(0), z.lte(10_000));
const node: z.ZodMiniType<Node> = z.union([
  z.string(),
  z.object({
    split: z.enum(['row', 'column']),
    parts: z.array(z.object({ share: z.number().check(z.positive()), node: z.lazy(() => node) })).check(z.minLength(2)),
  }),
]);
const text = z.catch(z.nullable(z.string()), null);
const savedLayout = z.object({
  area: z.object({ cols: length, rows: length }),
  active: z.catch(length, 0),
  tabs: z.array(
    z.object({ name: text, root: node, tiling: z.catch(z.nullable(z.enum(TILINGS)), null), zoomed: text, focus: text }),
  ),
});

/** Null if it is no layout, or has a pane in two places. */
export function parseLayout(saved: unknown): SavedLayout | null {
  const layout = saved === undefined ? undefined : savedLayout.safeParse(saved).data;
  if (!layout) return null;
  const ids = layout.tabs.flatMap((tab) => panesOf(tab.root));
  return new Set(ids).size === ids.length ? layout : null;
}
