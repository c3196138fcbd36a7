import type { Keystroke } from '../../panes/input/keys';
import { actions, GROUPS } from '../../protocol/actions';
import { ACTION_NAMES } from '../../protocol/bindings';
import type { Size } from '../../protocol/program';
import { clip, type Hint, type Line, line, paragraph, type Span, spread } from '../chrome/spans';
import { hotkey, keyLabel } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';

const COLUMN_COLS = 38;
const GAP_COLS = 2;
const LEAST_KEY_COLS = 7;

export class Help implements Dialog {
  readonly name = 'help';
  readonly maxCols = 3 * (COLUMN_COLS + GAP_COLS);
  private readonly scroller = new Scroller();

  constructor(private readonly workspace: Workspace) {}

  hints(): Hint[] {
    return [
      ['j k', 'scroll'],
      ['Space', 'page'],
      ['Esc', 'close'],
    ];
  }

  content(room: Size): DialogContent {
    const leader = keyLabel(this.workspace.keymap.leader);
    const intro = `Press ${leader}, then one of these. ${leader} twice sends it to the pane.`;
    const lines = [
      ...paragraph(intro, room.cols, 'muted'),
      line(),
      ...this.table(Math.max(1, Math.floor(room.cols / COLUMN_COLS)), room.cols),
    ];
    const shown = this.scroller.window(lines, room.rows);
    return { title: this.scroller.top + shown.length < lines.length ? 'Keys (Space for more)' : 'Keys', lines: shown };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    if (['q', '?', 'Enter'].includes(name)) this.workspace.close(this);
    else if (!this.scroller.page(name)) this.scroll({ j: 1, Down: 1, k: -1, Up: -1 }[name] ?? 0);
  }

  scroll(lines: number): void {
    this.scroller.top += lines;
  }

  private groups(): [heading: string, rows: Hint[]][] {
    const { keymap } = this.workspace;
    const builtIn = GROUPS.map((group): [string, Hint[]] => [
      group,
      ACTION_NAMES.filter((name) => actions[name].group === group).map((name) => [
        keymap.labels(name),
        actions[name].help,
      ]),
    ]);
    const commands = keymap.commands.map((command): Hint => [keymap.labels({ command }), command]);
    const direct = [
      ...ACTION_NAMES.map((name): Hint => [keymap.directLabels(name), actions[name].help]),
      ...keymap.commands.map((command): Hint => [keymap.directLabels({ command }), command]),
    ];
    const own: [string, Hint[]][] = [
      ['Your commands', commands],
      ['With no leader', direct.filter(([keys]) => keys !== '')],
    ];
    return [...builtIn, ...own.filter(([, rows]) => rows.length > 0)];
  }

  /** Each group goes whole into the column that is shortest so far. */
  private table(count: number, width: number): Line[] {
    const columns = Array.from({ length: count }, (): Span[][] => []);
    for (const [group, hints] of this.groups()) {
      const keyCols = Math.max(LEAST_KEY_COLS, ...hints.map(([keys]) => keys.length + 1));
      const rows = hints.map(([keys, does]): Span[] => [[keys.padEnd(keyCols), 'key'], [does]]);
      const shortest = columns.reduce((best, column) => (column.length < best.length ? column : best));
      shortest.push([[group, 'heading']], ...rows, []);
    }
    const cols = Math.floor(width / count);
    const height = Math.max(...columns.map((column) => column.length)) - 1;
    return Array.from({ length: height }, (_, row) =>
      line(...columns.flatMap((column) => spread(clip(column[row] ?? [], cols - 1), [], cols))),
    );
  }
}
