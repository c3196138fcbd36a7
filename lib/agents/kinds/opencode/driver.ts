import { resolve } from 'node:path';
import { Refusal } from '../../../errors/refusal';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import type { Diagnosis, Driver, DriverPort, DriverSpec, Receipt, Relaunch, Typing } from '../../adapter';
import { DriverCore } from '../../driver/core';
import { takeExit } from '../../driver/exit';
import { Prompter } from '../../driver/prompter';
import { ReportFollower } from '../../driver/report-follower';
import { takeInput } from '../../driver/user-input';
import { interruptBetweenPrompts } from '../../driver/interrupter';
import { findPrompts } from '../../driver/record';
import { draftInTheWay, pasted } from '../../driver/input-box';
import { INTERRUPT_WORKS_WITHIN_MS, interruptUntil, pause } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import { isCommand } from '../../driver/receipts';
import type { Entry } from '../../transcript/history';
import { CLOSED_BY_CLI, isRefused, settlementOf } from '../../driver/requests';
import { type Ask, formAsk, permissionAsk, questionAsk } from './asks';
import { Dialogs } from './dialogs';
import { type EventData, Post } from './events';
import { exportEntries } from './export';
import { PluginLink } from './plugin-link';
import { Conversations } from './conversations';
import { UsageEvents } from './usage';

// Two Escapes that are read together count as none.
const BETWEEN_ESCAPES_MS = 150;
// It can show that it is loading for a long time.
const SPEAKS_WITHIN_MS = 30_000;
// Plugins load just after the title is set. This allows for a machine that is starting twenty agents.
const PLUGIN_DUE_WITHIN_MS = 10_000;
// For the list of commands to open, and again for the command to take effect.
const COMMAND_STEP_MS = 300;
const OWN_COMMAND = /^\/[\w:-]+$/;
// Its input box gives up only the first mebibyte of its text. It keeps a paste elsewhere.
const MAX_INSERTED_BYTES = 1_000_000;
const MENU_OPEN = 'A menu is open in its pane, so nothing was sent. Close that first.';
const ABORTED = 'MessageAbortedError';
const MAX_HELD_REPORTS = 100;
const PERMISSION_OUTCOMES = { once: 'granted', always: 'always granted' } as const;
const LAST_WORDS = {
  lostConversation: /Session not found|Invalid conversation ID/i,
  rejectedFlags: /Unrecognized flag: --standalone/i,
};

// These tools of OpenCode 1 write nothing, or have an event for each file.
const NAMES_ALL_IT_WRITES = /^(read|glob|grep|list|web\w+|todo\w+|question|skill|task|write|edit)$/;

export class OpenCodeDriver implements Driver {
  private readonly core: DriverCore<Ask>;
  private readonly prompter: Prompter;
  private readonly reports: ReportFollower;
  private readonly link: PluginLink;
  /** To be typed once the plugin has found the input box free. */
  private untyped: string | null = null;
  private readonly conversations: Conversations;
  private readonly usage: UsageEvents;
  private readonly dialogs: Dialogs;
  /** The process of the pane. An OpenCode that it starts in turn inherits the plugin. */
  private pid: number | undefined;
  /** The input of each tool call under way, by its id. */
  private readonly calls = new Map<string, Record<string, unknown>>();
  /** OpenCode 2 keeps a prompt there across launches, and exports it only once a turn has taken it. */
  private inbox: Entry[] = [];
  private afterLeader = false;
  private lastResponse: string | null = null;
  private heldReports: string[] | null = [];

  constructor(
    private readonly port: DriverPort,
    spec: DriverSpec,
    grantsItself: boolean,
    diagnosis?: Promise<Diagnosis>,
  ) {
    this.core = new DriverCore(port, spec, { diagnosis, speaksWithinMs: SPEAKS_WITHIN_MS });
    this.prompter = new Prompter(this.core, { enter: (prompt) => this.enter(prompt) });
    this.reports = new ReportFollower(this.core);
    this.link = new PluginLink(port);
    this.conversations = new Conversations(port, this.core.turns);
    this.usage = new UsageEvents(port, this.conversations);
    this.dialogs = new Dialogs(port, this.core.requests, this.link, grantsItself);
    keepFields(port, 'opencode', this, () => ({
      untyped: this.untyped,
      pid: this.pid,
      calls: this.calls,
      inbox: this.inbox,
      heldReports: this.heldReports,
    }));
  }

  output = (): void => this.core.output();
  receiptOf = (prompt: string): Promise<Receipt> | null => this.prompter.receiptOf(prompt);
  grantOpen = (): Promise<void> => this.core.requests.grantOpen(this);
  interrupt = (): Promise<boolean> => interruptBetweenPrompts(this.core, () => this.stopTurn());
  exit = (code: number): Relaunch | null => takeExit(this.core, code, LAST_WORDS);

  hook(payload: unknown, gone: AbortSignal): Promise<object> | object {
    const post = Post.safeParse(payload).data;
    if (!post) return {};
    // Reports have stood in for a plugin that was only late.
    if (this.pid === undefined && this.core.hasReports) this.reports.take('state=idle');
    if (post.pid !== (this.pid ??= post.pid)) return {};
    this.core.hookHeard();
    if (post.awaitsCommands) return this.link.nextCommands(gone);
    for (const event of post.events) if (event) this.take(event.type, event.data);
    return {};
  }

  /** The plugin hears everything, so reports count only where there is none. Until that is known, they are kept. */
  report(text: string): void {
    if (this.pid !== undefined) return;
    if (this.heldReports === null) this.reports.take(text);
    else if (this.heldReports.push(text) > MAX_HELD_REPORTS) this.heldReports.shift();
  }

  title(title: string): void {
    if (title === '') return;
    this.core.notices.hooksDue(PLUGIN_DUE_WITHIN_MS, () => {
      const held = this.heldReports ?? [];
      this.heldReports = null;
      for (const text of held) this.reports.take(text);
      this.core.turns.ready();
    });
  }

  /** The key after OpenCode's leader is a command, and types nothing. */
  input(input: UserInput): void {
    if (!this.afterLeader) takeInput(this.core, input);
    this.afterLeader = input.type === 'key' && input.key === 'C-x';
  }

  answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    return this.dialogs.answer(request, answer, settlement);
  }

  unsavedWork(): string | null {
    return this.core.box.unsavedWork;
  }

  findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    return findPrompts(this.core, typings, (conversation) => this.readRecord(conversation));
  }

  async submit(prompt: string, force: boolean): Promise<Receipt | void> {
    if (this.pid !== undefined) return this.submitByPlugin(prompt, force);
    if (this.core.hasReports && !this.core.turns.running && !isCommand(prompt))
      return this.prompter.submit(prompt, force);
    // No channel could confirm it.
    this.core.box.makeRoom(force);
    this.enter(prompt);
    this.core.turns.expect(prompt);
  }

  /** No hook waits for a prompt here, so the note goes into the conversation ahead of it. */
  noteChanged(): void {
    const text = this.port.note();
    const { conversation: sessionID } = this.port.summary();
    if (text === null || sessionID === null || this.pid === undefined) return;
    this.link.send({ type: 'note', sessionID, text });
    this.port.noteTold(text);
  }

  private async stopTurn(): Promise<boolean> {
    const open = this.core.requests.all;
    // In a dialog, Escape would refuse, or open a text field. An abort would leave the dialog up.
    await Promise.allSettled(open.map(({ request }) => this.answer(request, { type: 'no' })));
    // With neither plugin nor reports, nothing tells whether a turn runs or has stopped.
    if (this.pid === undefined && !this.core.hasReports) return this.port.summary().heard && this.pressEscapeTwice();
    if (!this.core.turns.running) return open.length > 0;
    const before = this.core.turns.interruptions;
    const hasStopped = (): boolean =>
      !this.core.turns.running || this.core.turns.interruptions > before || this.port.scope.closed;
    await interruptUntil(hasStopped, async (attempt) => {
      // Escape also closes a menu, under which the action does nothing.
      if (this.pid === undefined || attempt === 1) await this.pressEscapeTwice();
      else this.link.send({ type: 'interrupt' });
      return INTERRUPT_WORKS_WITHIN_MS;
    });
    return true;
  }

  private async readRecord(conversation: string): Promise<Entry[]> {
    return [...(await exportEntries(this.core.spec, conversation)), ...this.inbox];
  }

  private enter(prompt: string): void {
    if (OWN_COMMAND.test(prompt)) this.typeCommand(prompt);
    else this.core.box.enter(prompt);
  }

  /** A command of OpenCode's own runs only from the list that opens while it is typed. */
  private typeCommand(command: string): void {
    this.port.write(command);
    this.core.box.pause(COMMAND_STEP_MS, () => {
      this.port.press('Enter');
      this.core.box.pause(COMMAND_STEP_MS);
    });
  }

  private async submitByPlugin(prompt: string, force: boolean): Promise<Receipt> {
    const isOwn = OWN_COMMAND.test(prompt);
    if (isOwn || Buffer.byteLength(prompt) > MAX_INSERTED_BYTES) {
      this.untyped = prompt;
      this.link.send({ type: 'make-room', for: isOwn ? 'command' : 'paste', force });
    } else this.link.send({ type: 'prompt', text: prompt, force });
    const receipt = await this.prompter.awaitReceipt(prompt);
    this.untyped = null;
    if (receipt.doubt !== null) this.link.send({ type: 'withdraw', text: prompt });
    return receipt;
  }

  private boxFound(state: string | undefined): void {
    // The plugin has emptied the box.
    if (state === 'free') this.core.box.draft.clear();
    if (state === 'free' && this.untyped !== null) {
      if (OWN_COMMAND.test(this.untyped)) this.typeCommand(this.untyped);
      else this.port.write(pasted(this.untyped));
    }
    if (state === 'emptied' && this.core.receipts.awaitsCommand) this.core.receipts.accept();
    if (state === 'draft') this.core.receipts.refuse(draftInTheWay());
    if (state === 'covered') this.core.receipts.refuse(new Refusal('menu-open', MENU_OPEN));
  }

  private async pressEscapeTwice(): Promise<true> {
    this.port.press('Escape');
    await pause(BETWEEN_ESCAPES_MS);
    this.port.press('Escape');
    return true;
  }

  private take(type: string, data: EventData): void {
    const { sessionID: conversation = '', id = '' } = data;
    this.usage.take(type, data);
    switch (type) {
      case 'nsq.ready':
        this.inbox = data.inbox.map(({ payload, time }) => ({
          from: 'user',
          text: payload?.text ?? '',
          atMs: time?.created,
        }));
        // For a conversation that it does not have, OpenCode 2 shows its start page.
        if (this.core.spec.conversation !== null && this.port.summary().conversation === null)
          this.core.notices.conversationLost();
        this.noteChanged();
        return this.core.turns.ready();
      case 'nsq.box':
        return this.boxFound(data.text);
      // Either is sent once the prompt is in OpenCode's database.
      case 'nsq.prompt':
      case 'session.inbox.enqueued':
        if (this.conversations.isSubagent(conversation)) return;
        return this.core.receipts.record(data.part?.text ?? data.item?.payload?.text ?? '');
      case 'nsq.shown':
        return this.core.noteConversation(conversation, null);
      case 'session.created':
        if (data.parentID ?? data.info?.parentID) this.conversations.addSubagent(conversation);
        return;
      case 'session.status':
        return this.statusChanged(conversation, data.status?.type);
      case 'session.error':
        return this.errorOccurred(conversation, data);
      case 'session.execution.started':
      case 'session.step.started':
        return this.statusChanged(conversation, 'busy');
      case 'session.execution.succeeded':
        return this.stopped(conversation, 'finished');
      case 'session.execution.interrupted':
        return this.stopped(conversation, 'interrupted');
      case 'session.execution.failed':
        return this.stopped(conversation, { error: data.error?.message ?? null });
      case 'message.updated':
        if (data.info?.role === 'assistant') return this.responseChanged(data.info);
        return this.promptTaken(conversation, data);
      case 'session.inbox.delivered':
        return this.promptTaken(conversation, data);
      case 'message.part.updated':
      case 'session.text.ended':
        if (!this.conversations.isSubagent(conversation)) this.core.turns.say(data.text ?? data.part?.text);
        return;
      case 'session.tool.called':
        // A command that fails may have written files too.
        if (data.input?.command !== undefined) this.port.wrote([]);
        return void this.calls.set(id, data.input);
      case 'session.tool.success':
        return this.toolEnded(id);
      case 'file.edited':
        return this.port.wrote(data.file ? [data.file] : []);
      case 'nsq.tool.ended':
        if (!NAMES_ALL_IT_WRITES.test(data.tool ?? '')) this.port.wrote([]);
        return;
      default:
        return this.takeDialog(type, data);
    }
  }

  private takeDialog(type: string, data: EventData): void {
    const request = data.requestID ?? data.id ?? '';
    switch (type) {
      case 'permission.asked': {
        const command = this.calls.get(data.source?.id ?? '')?.command;
        return this.dialogs.asked(permissionAsk(data, typeof command === 'string' ? command : undefined));
      }
      case 'question.asked':
        return this.dialogs.asked(questionAsk(data));
      case 'form.created':
        return data.form && this.dialogs.asked(formAsk(data.form));
      case 'question.replied':
      case 'form.replied':
        return this.dialogs.decided(request, 'answered');
      case 'permission.replied':
      case 'question.rejected':
      case 'form.cancelled':
        if (data.reply === 'once' || data.reply === 'always') {
          return this.dialogs.decided(request, PERMISSION_OUTCOMES[data.reply]);
        }
        this.conversations.expect(data.sessionID ?? '', 'interrupted');
        return this.dialogs.decided(request, 'refused');
    }
  }

  private statusChanged(conversation: string, status: string | undefined): void {
    if (status === 'idle') return this.stopped(conversation);
    // An interrupt between two attempts brings no error.
    if (status === 'retry') return this.conversations.expect(conversation, 'interrupted');
    this.conversations.working(conversation);
    this.core.requests.closeAll(isRefused);
  }

  private errorOccurred(conversation: string, { error }: EventData): void {
    const aborted = error?.name === ABORTED;
    const expected = aborted ? 'interrupted' : { error: error?.data?.message ?? error?.name ?? null };
    if (this.conversations.isBusy(conversation)) this.conversations.expect(conversation, expected);
    else if (conversation !== '') this.stopped(conversation, expected);
  }

  /** An interrupt between two steps brings no error of the conversation's. Only the response that it cut off tells. */
  private responseChanged({ id = '', sessionID: conversation = '', error }: NonNullable<EventData['info']>): void {
    if (this.conversations.isSubagent(conversation)) return;
    if (error === undefined) this.lastResponse = id;
    else if (error.name === ABORTED && id === this.lastResponse) {
      this.lastResponse = null;
      this.conversations.aborted(conversation);
    }
  }

  /** A prompt that is sent during a turn joins it. */
  private promptTaken(conversation: string, { info }: EventData): void {
    const isPrompt = info === undefined || info.role === 'user';
    if (isPrompt && this.core.turns.running && !this.conversations.isSubagent(conversation))
      this.core.turns.stopExpecting();
  }

  private stopped(...[conversation, outcome]: Parameters<Conversations['stopped']>): void {
    this.conversations.stopped(conversation, outcome);
    this.core.requests.closeAll(({ handle }) => handle.sessionID === conversation, CLOSED_BY_CLI);
    if (!this.core.turns.running) this.calls.clear();
  }

  private toolEnded(id: string): void {
    const { path, command, content, newString, patchText } = this.calls.get(id) ?? {};
    this.calls.delete(id);
    if (typeof path === 'string' && (content ?? newString) !== undefined)
      this.port.wrote([resolve(this.core.spec.cwd, path)]);
    else if (command ?? patchText) this.port.wrote([]);
  }
}
