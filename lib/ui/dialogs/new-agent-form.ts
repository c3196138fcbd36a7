import { basename } from 'node:path';
import { isBuiltInCli } from '../../protocol/clis';
import type { ConversationInfo } from '../../protocol/conversations';
import { Refusal } from '../../errors/refusal';
import type { Args, Result } from '../../session/calls/types';
import type { Workspace } from '../workspace';
import { withHome, withTilde } from './folders';
import { PromptEditor } from './prompt-editor';
import { TextField } from './text-field';

export type FieldRow = 'Name' | 'Folder' | 'Command' | 'Base' | 'Model';
export type TickRow = 'Worktree' | 'Dangerous' | 'Plan mode';
export type Row = 'CLI' | 'Prompt' | 'Resume' | FieldRow | TickRow;

/** What has been filled in for a new agent, and the order that it comes to. */
export class NewAgentForm {
  readonly fields: Record<FieldRow, TextField>;
  readonly ticks: Record<TickRow, boolean> = { Worktree: false, Dangerous: false, 'Plan mode': false };
  readonly prompt: PromptEditor;
  private chosenConversation: { conversation: ConversationInfo; folder: string } | null = null;

  constructor(
    private readonly workspace: Workspace,
    private readonly clis: Result<'clis'>,
    public kind: string,
  ) {
    const { caller } = workspace.options;
    // A second agent beside one in a worktree belongs in the repository, not in that worktree.
    const near = workspace.agent;
    const folder = (near?.worktree ? near.repository : near?.kind === 'shell' ? null : near?.cwd) ?? caller.cwd;
    this.fields = {
      Name: new TextField(),
      Folder: new TextField(withTilde(folder, caller)),
      Command: new TextField(),
      Base: new TextField(),
      Model: new TextField(),
    };
    this.prompt = new PromptEditor(workspace, 'new agent');
  }

  get folder(): string {
    return withHome(this.fields.Folder.text.trim() || '.', this.workspace.options.caller);
  }

  /** A conversation belongs to one CLI in one folder, so choosing another of either leaves it. */
  get conversation(): ConversationInfo | null {
    const { conversation, folder } = this.chosenConversation ?? {};
    return conversation?.cli === this.kind && folder === this.folder ? conversation : null;
  }

  set conversation(conversation: ConversationInfo | null) {
    this.chosenConversation = conversation && { conversation, folder: this.folder };
    if (conversation) this.kind = conversation.cli;
  }

  /** Those that apply to what has been chosen so far. */
  get rows(): Row[] {
    const hasAdapter = isBuiltInCli(this.kind);
    const takes = this.clis.find(({ kind }) => kind === this.kind)?.takes;
    const mayHaveWorktree = this.conversation === null;
    const all: [Row, boolean][] = [
      ['CLI', true],
      ['Name', true],
      ['Folder', true],
      ['Prompt', takes?.prompt ?? hasAdapter],
      ['Command', this.kind === 'command'],
      ['Worktree', mayHaveWorktree],
      ['Base', mayHaveWorktree && this.ticks.Worktree],
      ['Dangerous', takes?.dangerous ?? hasAdapter],
      ['Plan mode', hasAdapter],
      ['Model', hasAdapter],
      ['Resume', hasAdapter],
    ];
    return all.flatMap(([row, applies]) => (applies ? row : []));
  }

  order(): Args<'run'> {
    const { kind, rows } = this;
    const text = (row: FieldRow): string | undefined =>
      (rows.includes(row) && this.fields[row].text.trim()) || undefined;
    const tick = (row: TickRow): true | undefined => (rows.includes(row) && this.ticks[row]) || undefined;
    const command = text('Command');
    if (kind === 'command' && !command) throw new Refusal('no-command', 'Type the command to run.');
    return {
      kind,
      name: text('Name') ?? (command && this.nameFor(command)),
      cwd: this.folder,
      // It is typed as at the user's own prompt, so their shell reads it.
      args: command ? [this.workspace.options.caller.env.SHELL || '/bin/sh', '-c', command] : undefined,
      prompt: (rows.includes('Prompt') && this.prompt.text.trim()) || undefined,
      model: text('Model'),
      dangerous: tick('Dangerous'),
      plan: tick('Plan mode'),
      resume: this.conversation?.id,
      worktree: tick('Worktree') && { base: text('Base') },
    };
  }

  /** After the program, and not after the shell that runs it. */
  private nameFor(command: string): string {
    const program = command.split(/\s+/).find((word) => !word.includes('=')) ?? '';
    const stem = /[\p{L}\p{N}][\p{L}\p{N}._-]{0,31}/u.exec(basename(program))?.[0] ?? 'command';
    const isTaken = (name: string): boolean => this.workspace.agents.some((agent) => agent.name === name);
    let name = stem;
    for (let number = 2; isTaken(name); number++) name = `${stem}-${number}`;
    return name;
  }
}
