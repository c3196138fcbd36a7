import { Refusal } from '../../errors/refusal';
import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import type { CallOptions } from '../../session/calls/types';
import { causeOf } from '../calls/made-call';
import { type Hint, line } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { Confirm } from './confirm';
import type { Subject } from './decision';
import type { Dialog, DialogContent } from './dialog';
import { EDITOR_HINTS, PromptEditor } from './prompt-editor';
import { Submission } from './submission';

const LEAST_ROWS = 3;

/** Sends or queues a prompt for one agent. */
export class Send implements Dialog {
  readonly name = 'prompt';
  readonly maxCols = 88;
  readonly submission: Submission;
  private readonly editor: PromptEditor;

  constructor(
    private readonly workspace: Workspace,
    private readonly agent: Subject,
    private readonly whenDone = false,
  ) {
    this.editor = new PromptEditor(workspace, agent.id);
    this.submission = new Submission(workspace, this);
  }

  hints(): Hint[] {
    return [['Enter', this.whenDone ? 'queue' : 'send'], ...EDITOR_HINTS, ['Esc', 'keep as draft']];
  }

  content(room: Size): DialogContent {
    const outcome = this.submission.lines(room.cols);
    const { rows, cursor } = this.editor.view({ ...room, rows: Math.max(1, room.rows - outcome.length) }, LEAST_ROWS);
    return {
      title: this.whenDone ? `Queue a prompt for ${this.agent.name}` : `Send a prompt to ${this.agent.name}`,
      lines: [...rows.map((row) => line([row])), ...outcome],
      cursor,
    };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    if (this.submission.running) return;
    if (name === 'Enter') this.submission.start((options) => this.submit(options));
    else if (this.editor.key(key)) return;
    else if (name === 'Up' || name === 'Down') this.editor.recall(name === 'Up' ? -1 : 1);
  }

  paste(text: string): void {
    if (!this.submission.running) this.editor.paste(text);
  }

  private submit(options: CallOptions): Promise<void> | void {
    if (this.editor.text.trim() === '') return;
    return this.send(false, options).catch((error: unknown) => {
      const cause = causeOf(error);
      const { name } = this.agent;
      const code = cause instanceof Refusal ? cause.code : null;
      if (code === 'draft-in-input')
        this.offerToForce(`Replace the draft of ${name}?`, 'What is in its input box would be lost.');
      if (code === 'dialogs-unseen')
        this.offerToForce(`Type it into ${name}?`, 'nsq cannot see its dialogs. If one is open, this may approve it.');
      throw error;
    });
  }

  private async send(force: boolean, options: CallOptions): Promise<void> {
    const { agent, editor, whenDone } = this;
    const args = { agents: [agent.id], text: editor.text, whenDone, ...(force && { force }) };
    await this.workspace.calls.makeAndShow('send', args, options);
    editor.wasSent();
  }

  private offerToForce(title: string, text: string): void {
    const { workspace } = this;
    if (!workspace.isOpen(this)) return;
    const force = (): void => this.submission.start((options) => this.send(true, options));
    workspace.open(new Confirm(workspace, { title, text }, force));
  }
}
