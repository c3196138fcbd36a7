import type { Keystroke } from '../../panes/input/keys';
import { type ActionName, actions } from '../../protocol/actions';
import { ACTION_NAMES } from '../../protocol/bindings';
import type { Size } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import { runUserCommand } from '../actions/user-command';
import { statusLook, taskOf } from '../chrome/agent-text';
import { type Hint, type Line, line, type Span, spread } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { TextField } from './text-field';

const MAX_LIST_ROWS = 12;
const NOT_LISTED: ActionName[] = ['palette', 'go-to', 'enter-pane'];

interface Entry {
  /** What the config or a command calls it. */
  name: string;
  label: string;
  side: Span;
  run(): void;
}

/** Every action and every agent, by name. */
export class Palette implements Dialog {
  readonly name = 'palette';
  readonly maxCols = 56;
  private readonly field = new TextField();
  private readonly scroller = new Scroller();
  private index = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly perform: (action: ActionName) => void,
  ) {}

  hints(): Hint[] {
    return [
      ['Enter', 'run'],
      ['↑ ↓', 'choose'],
      ['Esc', 'cancel'],
    ];
  }

  content(room: Size): DialogContent {
    const { text, cursor } = this.field.view(Math.max(1, room.cols - 2));
    const height = Math.min(MAX_LIST_ROWS, room.rows - 1);
    const rows = this.matches().map(({ label, side }, index): Line => {
      const selected = index === this.index;
      return { spans: spread([[selected ? '▌ ' : '  ', 'key'], [label]], [side], room.cols), selected };
    });
    const list =
      rows.length > 0 ? this.scroller.around(rows, this.index, height) : [line(['  Nothing matches.', 'muted'])];
    while (list.length < height) list.push(line());
    return {
      title: 'Commands',
      lines: [line([': ', 'key'], [text, 'field']), ...list],
      cursor: { x: cursor + 2, y: 0 },
    };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const step = { Down: 1, Tab: 1, 'C-n': 1, Up: -1, 'S-Tab': -1, 'C-p': -1 }[name];
    if (name === 'Enter') this.run(this.index);
    else if (step) this.scroll(step);
    else if (this.field.key(key)) this.index = 0;
  }

  paste(text: string): void {
    this.field.paste(text);
    this.index = 0;
  }

  scroll(lines: number): void {
    this.index = Math.max(0, Math.min(this.index + lines, this.matches().length - 1));
  }

  click(row: number): void {
    if (row > 0) this.run(this.scroller.top + row - 1);
  }

  private run(index: number): void {
    const entry = this.matches()[index];
    if (!entry) return;
    this.workspace.close(this);
    entry.run();
  }

  private matches(): Entry[] {
    const { workspace } = this;
    const entries: Entry[] = [
      ...ACTION_NAMES.filter((name) => !NOT_LISTED.includes(name)).map((name): Entry => ({
        name,
        label: actions[name].help,
        side: [workspace.keymap.labels(name), 'key'],
        run: () => this.perform(name),
      })),
      ...workspace.keymap.commands.map((command): Entry => ({
        name: command.toLowerCase(),
        label: `Run ${command}`,
        side: [workspace.keymap.labels({ command }), 'key'],
        run: () => runUserCommand(workspace, command),
      })),
      ...workspace.agents.map((agent): Entry => {
        const { word, role } = statusLook(agent);
        return {
          name: agent.name.toLowerCase(),
          label: [`Go to ${agent.name}`, plainLine(taskOf(agent) ?? '', this.maxCols)].filter(Boolean).join(': '),
          side: [word, role],
          run: () => workspace.enter(agent.id),
        };
      }),
    ];
    const typed = this.field.text.toLowerCase().trim();
    const rank = ({ name, label }: Entry): number =>
      name === typed ? 0 : name.startsWith(typed) ? 1 : ` ${label.toLowerCase()}`.includes(` ${typed}`) ? 2 : 3;
    return entries
      .filter(({ name, label }) => typed.split(/\s+/).every((word) => `${name} ${label.toLowerCase()}`.includes(word)))
      .sort((one, other) => rank(one) - rank(other));
  }
}
