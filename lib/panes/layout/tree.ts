/** `row` lays its parts side by side, `column` one above another. A part's share is relative to the others'. */
export interface Split {
  readonly split: 'row' | 'column';
  readonly parts: readonly { readonly share: number; readonly node: Node }[];
}

/** A pane, by its agent's id, or a split. */
export type Node = string | Split;

export function panesOf(node: Node): string[] {
  return typeof node === 'string' ? [node] : node.parts.flatMap((part) => panesOf(part.node));
}

export function evenly(split: Split['split'], nodes: Node[]): Node {
  return nodes.length === 1 ? nodes[0]! : { split, parts: nodes.map((node) => ({ share: 1, node })) };
}

/** Puts whatever `replace` gives in each pane's place. Null takes the pane out, and its neighbours get the room. */
export function mapPanes(node: Node, replace: (id: string) => Node | null): Node | null {
  if (typeof node === 'string') return replace(node);
  const parts = node.parts.flatMap(({ share, node: child }) => {
    const mapped = mapPanes(child, replace);
    if (mapped === null) return [];
    if (typeof mapped === 'string' || mapped.split !== node.split) return [{ share, node: mapped }];
    const total = mapped.parts.reduce((sum, part) => sum + part.share, 0);
    return mapped.parts.map((part) => ({ share: (share * part.share) / total, node: part.node }));
  });
  return parts.length > 1 ? { split: node.split, parts } : (parts[0]?.node ?? null);
}

export function splitPane(root: Node, id: string, side: 'right' | 'down', added: string): Node {
  return mapPanes(root, (pane) => (pane === id ? evenly(side === 'right' ? 'row' : 'column', [id, added]) : pane))!;
}
