import { WORDS } from '../../panes/cells';
import { cellsText } from '../../panes/scrollback/text';
import type { Keystroke } from '../../panes/input/keys';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { BIG_WORD, type CopyMode, WORD } from './copy-mode';
import { askSearch } from './search';

function by(copy: CopyMode, rows: number, cols: number): void {
  const { row, col } = copy.cursor;
  const overRightHalf = cols > 0 && copy.rows.cells(row)[(col + 1) * WORDS] === 0 ? 1 : 0;
  copy.moveTo({ row: row + rows, col: col + cols + overRightHalf });
}

function page(copy: CopyMode, pages: number): void {
  const { top } = copy;
  const lines = Math.sign(pages) * Math.ceil(Math.abs(pages) * copy.height);
  copy.scroll(lines);
  if (copy.top === top) by(copy, lines, 0);
}

function toColumn(copy: CopyMode, pick: (cells: Uint32Array) => number): void {
  copy.moveTo({ row: copy.cursor.row, col: pick(copy.rows.cells(copy.cursor.row)) });
}

function lastCharacter(cells: Uint32Array): number {
  let col = cells.length / WORDS - 1;
  while (col > 0 && cellsText(cells, col, col + 1) === ' ') col--;
  return col;
}

function copyAndLeave(copy: CopyMode, workspace: Workspace): void {
  const text = copy.selectedText();
  if (text) workspace.copyText(text);
  workspace.endCopyMode(copy);
}

interface CopyKey {
  keys: string[];
  help: string;
  run(copy: CopyMode, workspace: Workspace): unknown;
}

export const COPY_KEYS: CopyKey[] = [
  { keys: ['h', 'Left'], help: 'Left', run: (copy) => by(copy, 0, -1) },
  { keys: ['j', 'Down'], help: 'Down', run: (copy) => by(copy, 1, 0) },
  { keys: ['k', 'Up'], help: 'Up', run: (copy) => by(copy, -1, 0) },
  { keys: ['l', 'Right'], help: 'Right', run: (copy) => by(copy, 0, 1) },
  { keys: ['w'], help: 'Next word', run: (copy) => copy.jump(WORD, 1) },
  { keys: ['b'], help: 'Previous word', run: (copy) => copy.jump(WORD, -1) },
  { keys: ['e'], help: 'End of the word', run: (copy) => copy.jump(WORD, 1, 'end') },
  { keys: ['W'], help: 'Next word, by spaces', run: (copy) => copy.jump(BIG_WORD, 1) },
  { keys: ['B'], help: 'Previous word, by spaces', run: (copy) => copy.jump(BIG_WORD, -1) },
  { keys: ['E'], help: 'End of the word, by spaces', run: (copy) => copy.jump(BIG_WORD, 1, 'end') },
  { keys: ['0', 'Home'], help: 'Start of the row', run: (copy) => toColumn(copy, () => 0) },
  {
    keys: ['^'],
    help: 'First character of the row',
    run: (copy) => toColumn(copy, (cells) => cellsText(cells).search(/\S/)),
  },
  { keys: ['$', 'End'], help: 'End of the row', run: (copy) => toColumn(copy, lastCharacter) },
  { keys: ['g'], help: 'Oldest row', run: (copy) => copy.moveTo({ row: 0, col: 0 }) },
  { keys: ['G'], help: 'Newest row', run: (copy) => copy.moveTo({ row: Infinity, col: 0 }) },
  { keys: ['H'], help: 'Top of the view', run: (copy) => copy.moveTo({ row: copy.top, col: 0 }) },
  {
    keys: ['M'],
    help: 'Middle of the view',
    run: (copy) => copy.moveTo({ row: copy.top + (copy.height >> 1), col: 0 }),
  },
  { keys: ['L'], help: 'Bottom of the view', run: (copy) => copy.moveTo({ row: copy.top + copy.height - 1, col: 0 }) },
  { keys: ['C-y'], help: 'Scroll a row up', run: (copy) => copy.scroll(-1) },
  { keys: ['C-e'], help: 'Scroll a row down', run: (copy) => copy.scroll(1) },
  { keys: ['C-u'], help: 'Half a page up', run: (copy) => page(copy, -0.5) },
  { keys: ['C-d'], help: 'Half a page down', run: (copy) => page(copy, 0.5) },
  { keys: ['C-b', 'PageUp'], help: 'A page up', run: (copy) => page(copy, -1) },
  { keys: ['C-f', 'PageDown'], help: 'A page down', run: (copy) => page(copy, 1) },
  { keys: ['/'], help: 'Search down', run: (copy, workspace) => askSearch(workspace, copy, 1) },
  { keys: ['?'], help: 'Search up', run: (copy, workspace) => askSearch(workspace, copy, -1) },
  { keys: ['n'], help: 'Next match', run: (copy) => copy.findNext(false) },
  { keys: ['N'], help: 'Next match the other way', run: (copy) => copy.findNext(true) },
  { keys: ['v', 'Space'], help: 'Select', run: (copy) => copy.select('cell') },
  { keys: ['V'], help: 'Select lines', run: (copy) => copy.select('line') },
  { keys: ['C-v'], help: 'Select a block', run: (copy) => copy.select('block') },
  { keys: ['y', 'Enter'], help: 'Copy and leave', run: copyAndLeave },
  {
    keys: ['Escape'],
    help: 'Drop the selection, or else leave',
    run: (copy, workspace) => (copy.selection ? (copy.selection = null) : workspace.endCopyMode(copy)),
  },
  { keys: ['q', 'C-c'], help: 'Leave', run: (copy, workspace) => workspace.endCopyMode(copy) },
];

export function copyKey(workspace: Workspace, copy: CopyMode, key: Keystroke): void {
  const name = hotkey(key);
  COPY_KEYS.find(({ keys }) => keys.includes(name))?.run(copy, workspace);
}
