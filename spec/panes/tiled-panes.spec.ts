import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { TiledPanes } from '../../lib/panes/tiled-panes';
import { Layout } from '../../lib/panes/layout/layout';
import { parseLayout } from '../../lib/panes/layout/saved';
import { panesOf } from '../../lib/panes/layout/tree';
import { SIDES } from '../../lib/protocol/actions';

function deskWith(ids: string, area = { cols: 161, rows: 48 }, saved?: unknown): TiledPanes {
  const panes = new TiledPanes({ scrollback: 10 }, saved);
  onTestFinished(() => panes.dispose());
  if (!saved) panes.setArea(area, 'now');
  for (const id of ids) panes.open(id);
  return panes;
}

const tabs = (panes: TiledPanes) => panes.layout.tabs.map((tab) => panesOf(tab.root).join(''));
const sizes = (panes: TiledPanes, ids: string) =>
  [...ids].map((id) => `${panes.pane(id).screen.cols}x${panes.pane(id).screen.rows}`).join(' ');

describe('a new pane', () => {
  it('is 120x40 before any terminal has attached', () => {
    expect(sizes(deskWith('a', undefined, 'no layout'), 'a')).toBe('120x40');
  });

  it('joins the current tab up to four, and the rest go to further tabs, out of sight', () => {
    const panes = deskWith('abcdefghi');
    expect([tabs(panes), panes.visible().join(''), sizes(panes, 'adi')]).toEqual([
      ['abcd', 'efgh', 'i'],
      'abcd',
      '80x23 80x23 161x47',
    ]);
  });

  it('goes to another tab sooner if the panes would be too small to use', () => {
    expect(tabs(deskWith('abcde', { cols: 54, rows: 22 }))).toEqual(['ab', 'cd', 'e']);
  });

  it('goes to a named tab, which takes no others unasked', () => {
    const panes = deskWith('abcd');
    for (const id of 'xy') panes.open(id, { tab: 'review' });
    panes.open('e');
    expect(tabs(panes)).toEqual(['abcd', 'xy', 'e']);
  });

  it('that asks for a new tab under a name that is taken gets one with a number', () => {
    const panes = deskWith('');
    for (const id of 'abc') panes.open(id, { newTab: true, tab: 'logs' });
    expect(panes.layout.tabs.map(({ name }) => name)).toEqual(['logs', 'logs-2', 'logs-3']);
  });

  it('is refused, and nothing changes, if a split has no room', () => {
    const panes = deskWith('a', { cols: 12, rows: 5 });
    const before = panes.save();
    for (const side of ['right', 'down'] as const)
      expect(() => panes.open('b', { beside: { id: 'a', side } })).toThrow(/no room/);
    expect([panes.save(), panes.pane('b')]).toEqual([before, undefined]);
  });
});

it.each([
  ['grid', '80x23 80x23 161x23'],
  ['columns', '53x47 53x47 53x47'],
  ['rows', '161x15 161x15 161x15'],
  ['main', '96x47 64x23 64x23'],
] as const)('tiles three panes as %s', (tiling, expected) => {
  const panes = deskWith('abc');
  panes.arrange((layout) => layout.retile(layout.active, tiling));
  expect(sizes(panes, 'abc')).toBe(expected);
});

it('resizes only the zoomed pane for a zoom', () => {
  const panes = deskWith('ab');
  panes.arrange((layout) => layout.toggleZoom('b'));
  expect([panes.visible(), sizes(panes, 'ab')]).toEqual([['b'], '80x47 161x47']);
});

describe('a saved layout', () => {
  const FORMAT_1 = {
    area: { cols: 101, rows: 30 },
    active: 1,
    tabs: [
      { name: null, root: 'a', tiling: 'grid', zoomed: null, focus: null },
      {
        name: 'review',
        root: {
          split: 'row',
          parts: [
            { share: 70, node: 'b' },
            { share: 30, node: 'c' },
          ],
        },
        tiling: null,
        zoomed: null,
        focus: 'c',
      },
    ],
  };

  it('of format 1 comes back as it was, in whatever order the panes open', () => {
    const panes = deskWith('cab', undefined, FORMAT_1);
    expect([panes.save(), panes.visible(), sizes(panes, 'abc')]).toEqual([FORMAT_1, ['b', 'c'], '101x29 70x29 30x29']);
  });

  it('loses the places that nobody opened', () => {
    const panes = deskWith('b', undefined, FORMAT_1);
    panes.prune();
    expect([tabs(panes), panes.visible(), sizes(panes, 'b')]).toEqual([['b'], ['b'], '101x29']);
  });

  it.each([
    ['a list', []],
    ['a pane in two places', { ...FORMAT_1, tabs: [FORMAT_1.tabs[0], FORMAT_1.tabs[0]] }],
    ['an empty split', { ...FORMAT_1, tabs: [{ root: { split: 'row', parts: [] } }] }],
    ['an absurd size', { ...FORMAT_1, area: { cols: 1e9, rows: -1 } }],
  ])('that is %s gives way to a fresh one', (_, saved) => {
    expect(tabs(deskWith('ab', undefined, saved))).toEqual(['ab']);
  });
});

it('after any changes, has each pane once, tiles that cover the area exactly, and a layout that reads back', () => {
  const step = fc.tuple(fc.nat(8), fc.nat(), fc.nat());
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    const layout = new Layout(null);
    const ids: string[] = [];
    steps.forEach(([kind, one, other], index) => {
      const [id, added] = [ids[one % ids.length], `p${index}`];
      const before = layout.save();
      try {
        if (kind < 3 || !id)
          layout.add(added, kind > 0 && id ? { beside: { id, side: kind === 1 ? 'right' : 'down' } } : {});
        else if (kind === 3) layout.remove(ids.splice(ids.indexOf(id), 1)[0]);
        else if (kind === 4) layout.resize(id, SIDES[other % 4], (other % 70) + 1);
        else if (kind === 5) layout.swap(id, ids[other % ids.length]);
        else if (kind === 6) layout.move(id, [undefined, '1', '2', 'named'][other % 4]);
        else if (kind === 7) layout.retile(layout.holder(id));
        else if (layout.toggleZoom(id)) layout.focus(ids[other % ids.length]);
        if (kind < 3 || !id) ids.push(added);
      } catch (error) {
        expect([error instanceof Refusal, layout.save()]).toEqual([true, before]);
      }
    });
    expect(
      layout
        .allTiles()
        .map((tile) => tile.id)
        .sort(),
    ).toEqual(ids.sort());
    expect(parseLayout(JSON.parse(JSON.stringify(layout.save())))).toEqual(layout.save());
    const { cols, rows } = layout.area;
    for (const tab of layout.tabs) {
      // With the border column to the right of each tile.
      const covered = new Uint8Array((cols + 1) * rows);
      for (const tile of layout.tiles(tab)) {
        for (let y = tile.y; y < tile.y + tile.rows; y++)
          for (let x = tile.x; x <= tile.x + tile.cols; x++) covered[y * (cols + 1) + x]++;
      }
      expect(covered.every((count) => count === 1)).toBe(true);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
