import type { Tiling } from '../../protocol/actions';
import type { Size } from '../../protocol/program';
import { evenly, type Node } from './tree';

// The shape that terminal programs are written for.
const CLASSIC: Size = { cols: 80, rows: 24 };
const MAIN_SHARE = 1.5;

function grid(ids: string[], area: Size): Node {
  const comfort = (across: number): number =>
    Math.min(area.cols / across / CLASSIC.cols, area.rows / Math.ceil(ids.length / across) / CLASSIC.rows);
  const across = ids
    .map((_, index) => index + 1)
    .reduce((best, count) => (comfort(count) > comfort(best) ? count : best));
  const rows: Node[] = [];
  for (let first = 0; first < ids.length; first += across) rows.push(evenly('row', ids.slice(first, first + across)));
  return evenly('column', rows);
}

export function tile(tiling: Tiling, ids: string[], area: Size): Node {
  if (ids.length === 1) return ids[0]!;
  switch (tiling) {
    case 'grid':
      return grid(ids, area);
    case 'columns':
      return evenly('row', ids);
    case 'rows':
      return evenly('column', ids);
    case 'main':
      return {
        split: 'row',
        parts: [
          { share: MAIN_SHARE, node: ids[0]! },
          { share: 1, node: evenly('column', ids.slice(1)) },
        ],
      };
  }
}
