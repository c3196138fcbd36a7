import { join } from 'node:path';
import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import { plainLine } from '../../../text/plain';
import type { Diagnosis, Driver, DriverPort, DriverSpec, Receipt, Relaunch, Typing } from '../../adapter';
import { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { takeExit } from '../../driver/exit';
import { ReportedFolder } from '../../driver/folder';
import { keepFields } from '../../driver/kept';
import { replyWithNote } from '../../driver/note';
import { Prompter } from '../../driver/prompter';
import { PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { findPrompts, followRecord } from '../../driver/record';
import { CLOSED_BY_CLI, isRefused, REFUSED_IN_PANE, settlementOf } from '../../driver/requests';
import { FileLane } from '../../files/file-lane';
import type { JsonTail } from '../../transcript/json-tail';
import { recordedFolder } from '../../transcript/listing';
import { Answers } from './answers';
import { Composer } from './composer';
import { type Asking, Dialogs } from './dialogs';
import { Hook, timeOf } from './hooks';
import { Interrupter } from './interrupter';
import { filesWritten } from './permission';
import { chatsOf, projectsFolder } from './settings';
import { SideChannel } from './side-channel';
import { eventOfLine, readTranscript, type TranscriptEvent } from './transcript';
import { Turns } from './turns';

// It draws its screen well before its first hook.
const SPEAKS_WITHIN_MS = 30_000;
const HOOK_DUE_WITHIN_MS = 10_000;
// Time to draw that a command does not exist, which it tells in no other way.
const COMMAND_VERDICT_MS = 300;
const LAST_WORDS = {
  lostConversation: /No saved session found/,
  // Its help follows the error, and mostly pushes that off the screen.
  rejectedFlags: /Unknown arguments?: \S*(?:json|input)-file|^(?!.*--input-file).*--help Show help/,
};

interface Start {
  hasHooks: boolean;
  diagnosis: Promise<Diagnosis>;
}

export class QwenDriver implements Driver {
  readonly needsFocus = true;
  private readonly core: DriverCore<Asking>;
  private readonly transcript: JsonTail;
  private readonly channel: SideChannel;
  private readonly turns: Turns;
  private readonly dialogs: Dialogs;
  private readonly answers: Answers;
  private readonly composer: Composer;
  private readonly prompter: Prompter;
  private readonly interrupter: Interrupter;
  private readonly folder: ReportedFolder;
  private readonly commandVerdict: Timer;
  /** The conversation that it has open. That can be resumed only once it has a prompt. */
  private session: string | undefined;
  private mode: string | undefined;
  private lastTitle: 'working' | 'asking' | 'resting' | null = null;
  private hasScheduledPrompts = false;
  /** The user has opened the menu of models. Only the next response tells what they chose. */
  private mayHaveNewModel = false;

  /** A driver that takes over has no `start`. */
  constructor(
    private readonly port: DriverPort,
    spec: DriverSpec,
    start?: Start,
  ) {
    const core = new DriverCore<Asking>(port, spec, { diagnosis: start?.diagnosis, speaksWithinMs: SPEAKS_WITHIN_MS });
    this.core = core;
    if (start && !start.hasHooks) core.notices.silent = true;
    this.transcript = followRecord(core, 'transcript', new FileLane(), (line) =>
      this.takeFromTranscript(eventOfLine(line)),
    );
    this.turns = new Turns(core);
    this.dialogs = new Dialogs(core);
    this.channel = new SideChannel(core, {
      conversationNamed: (id) => void this.followWithoutHooks(id).catch(() => undefined),
      dialogOpened: (id, call) => this.dialogs.identified(id, call),
      dialogAnswered: (id, isAllowed) => this.dialogs.answered(id, isAllowed),
    });
    this.answers = new Answers(core, this.channel);
    this.composer = new Composer(core, this.channel);
    this.prompter = new Prompter(core, {
      readKeys: () => this.composer.readKeys(),
      enter: (prompt) => this.composer.enter(prompt),
    });
    this.interrupter = new Interrupter(core, { turns: this.turns, answers: this.answers, composer: this.composer });
    this.folder = new ReportedFolder(port, spec.cwd);
    this.commandVerdict = new Timer(port.scope);
    keepFields(port, 'qwen', this, () => ({
      session: this.session,
      mode: this.mode,
      lastTitle: this.lastTitle,
      hasScheduledPrompts: this.hasScheduledPrompts,
      mayHaveNewModel: this.mayHaveNewModel,
    }));
  }

  receiptOf = (prompt: string): Promise<Receipt> | null => this.prompter.receiptOf(prompt);
  grantOpen = (): Promise<void> => this.core.requests.grantOpen(this);
  interrupt = (): Promise<boolean> => this.interrupter.interrupt();
  exit = (code: number): Relaunch | null => takeExit(this.core, code, LAST_WORDS);

  hook(payload: unknown): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook || (hook.hook_event_name === 'StopFailure' && hook.session_id !== this.session)) return {};
    this.core.hookHeard();
    this.expectLines();
    const { hook_event_name: event, transcript_path: path } = hook;
    const namesConversation = hook.agent_id === undefined && (event === 'SessionStart' || event === 'UserPromptSubmit');
    if (namesConversation) this.followConversation(hook);
    const reply = this.replyTo(hook);
    // Qwen Code waits for the reply, so nothing that it writes after this hook is missed.
    return namesConversation && path ? this.transcript.follow(path).then(() => reply) : reply;
  }

  title(title: string): void {
    const state = title.startsWith('◐') ? 'working' : title.startsWith('✳') ? 'asking' : 'resting';
    const { lastTitle, core } = this;
    if (state === lastTitle) return;
    this.lastTitle = state;
    this.expectLines();
    if (lastTitle === null && core.hasNoHooks) this.composer.watchForOpening();
    if (state === 'asking' || lastTitle === 'asking') this.dialogs.titled(state === 'asking');
    if (state === 'resting') return core.hasNoHooks ? this.rested(Date.now()) : this.turns.expectRest();
    this.turns.goesOn();
    // Its hooks may not reach nsq, as from inside its sandbox.
    core.notices.hooksDue(HOOK_DUE_WITHIN_MS, () => this.goOnWithoutHooks());
    if (!core.hasNoHooks || core.turns.running || core.receipts.awaitsCommand) return;
    core.receipts.notice(this.transcript.following ? PROMPT_HOOKS_TAKE_MS : 0);
    this.turns.begin(Date.now());
  }

  output(): void {
    this.core.output();
    this.composer.output();
    this.turns.output();
    // A turn can begin with no hook.
    if (!this.core.busy) this.expectLines();
  }

  input(input: UserInput): void {
    const { requests, silentStart, box, turns } = this.core;
    const key = input.type === 'key' ? input.key : null;
    if (key === 'C-c') this.interrupter.ctrlCPressed();
    if (this.core.busy) this.expectLines();
    if (silentStart.takes(input)) return;
    if (requests.dialogOpen) return this.answers.take(input);
    const leavesInsertMode = box.keys.vim !== null && !box.draft.inNormalMode;
    if (key === 'C-c' || (key === 'Escape' && !box.draft.present && !leavesInsertMode)) this.turns.cutShort();
    if (key === 'C-q' && turns.running && box.draft.present) turns.queue();
    this.composer.take(input);
  }

  async submit(prompt: string, force: boolean): Promise<Receipt> {
    await this.composer.reach();
    this.transcript.expectPrompt(prompt);
    return this.prompter.submit(prompt, force);
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    const { requests, turns } = this.core;
    // Qwen Code has no field for it: a refusal ends the turn, and the feedback is the next prompt.
    const feedback = answer.type === 'no' && answer.feedback;
    if (feedback && (this.composer.holdsDraft || requests.all.length > 1)) {
      const obstacle = requests.all.length > 1 ? 'Another request is over' : 'There is a draft in';
      throw new Refusal(
        'draft-hides-dialog',
        `${obstacle} its input box, where the reason would go. Answer a plain no.`,
      );
    }
    if (feedback) turns.queue();
    try {
      await requests.confirmed(await this.answers.send(request, answer, settlement));
      if (feedback) await this.giveReason(feedback);
    } catch (error) {
      if (feedback) turns.stopExpecting();
      throw error;
    }
  }

  unsavedWork(): string | null {
    if (this.hasScheduledPrompts) return 'a scheduled prompt';
    return this.composer.holdsDraft ? 'a draft in its input box' : null;
  }

  findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    const { spec } = this.core;
    return findPrompts(this.core, typings, (id) =>
      readTranscript(spec, id, id === spec.conversation ? spec.transcript : null),
    );
  }

  private async giveReason(reason: string): Promise<void> {
    // Its input box may be slow to come back.
    this.core.turns.expect(reason);
    const { doubt } = await this.submit(reason, false);
    if (doubt) throw new Refusal('reason-not-taken', `It took the no, but not the reason. ${doubt}`);
  }

  private expectLines(): void {
    this.transcript.expectLines();
    this.channel.expectLines();
  }

  private followConversation({ session_id: id, transcript_path: path, source, cwd }: Hook): void {
    this.session = id;
    this.folder.note(cwd);
    if (id && source !== 'startup') this.core.noteConversation(id, path ?? null);
  }

  private goOnWithoutHooks(): void {
    this.composer.opened();
    if (this.lastTitle !== 'resting') this.turns.begin(Date.now());
  }

  private async followWithoutHooks(id: string): Promise<void> {
    const { spec, hasNoHooks } = this.core;
    if (!hasNoHooks || id === this.session) return;
    this.session = id;
    const path = join(await projectsFolder(spec), chatsOf(await recordedFolder(spec.cwd)), `${id}.jsonl`);
    await this.transcript.follow(path);
    if (this.port.summary().conversation !== null || spec.conversation !== null) this.core.noteConversation(id, path);
  }

  /** Only for hooks of the main agent. Its keeper of memories runs tools unseen, in a mode of its own. */
  private noteMode({ permission_mode: given }: Hook): void {
    const mode = given?.replace('_', '-');
    if (mode === undefined || mode === this.mode) return;
    this.mode = mode;
    this.core.noteBypassing(mode === 'yolo');
    emit(this.port, { type: 'mode-changed', mode });
  }

  private replyTo(hook: Hook): object {
    if (hook.hook_event_name === 'PermissionRequest') return this.dialogs.announce(hook);
    if (hook.hook_event_name === 'UserPromptSubmit') return hook.agent_id === undefined ? this.prompted(hook) : {};
    this.take(hook);
    return {};
  }

  private prompted(hook: Hook): object {
    const { box, receipts } = this.core;
    this.noteMode(hook);
    this.composer.opened();
    if (!this.turns.prompted(hook)) return {};
    box.draft.promptTaken();
    if (receipts.awaits(hook.prompt ?? '')) this.composer.stopWatching();
    receipts.notice(receipts.awaitsCommand ? 0 : PROMPT_HOOKS_TAKE_MS, hook.prompt);
    return replyWithNote(this.port, hook);
  }

  private take(hook: Hook): void {
    switch (hook.hook_event_name) {
      case 'SessionStart':
        this.noteMode(hook);
        return this.port.summary().ready || this.core.busy ? undefined : this.composer.awaitOpening();
      case 'Notification':
        if (hook.notification_type === 'permission_prompt') this.dialogs.notified(hook);
        if (hook.notification_type !== 'idle_prompt' || this.turns.isLate(timeOf(hook))) return;
        this.noteMode(hook);
        return this.rested(timeOf(hook));
      case 'PreToolUse':
        return this.core.requests.close(this.dialogs.decide(hook, hook.agent_id));
      case 'PostToolBatch':
        return this.batchEnded(hook);
      case 'SubagentStop':
        this.dialogs.closeAllOf(hook.agent_id);
        return this.turns.subagentEnded(hook.agent_id);
      case 'Stop':
        this.hasScheduledPrompts = hook.crons.length > 0;
        return this.turns.stopped(hook);
      case 'StopFailure':
        return this.turns.failed(hook);
      default:
    }
  }

  private batchEnded({ tool_calls: calls, agent_id: agent, cwd = '/', permission_mode: mode }: Hook): void {
    const { requests, turns } = this.core;
    if (agent === undefined && mode === 'yolo' && this.mode !== 'yolo') return;
    const asked = calls.map((call) => this.dialogs.decide(call, agent));
    // With nothing to tell the model, the turn is over. Its requests close after that, so that `working` does not flash.
    if (agent === undefined && calls.every(({ status }) => status === 'cancelled')) {
      this.turns.cutShort();
      if (asked.some(Boolean)) turns.interrupt();
    }
    for (const [index, call] of calls.entries()) {
      requests.close(asked[index], call.status === 'cancelled' ? REFUSED_IN_PANE : CLOSED_BY_CLI);
      const files = filesWritten(call, cwd);
      if (files) this.port.wrote(files);
    }
  }

  private rested(atMs: number): void {
    const { requests, receipts } = this.core;
    if (requests.all.some(isRefused)) this.turns.cutShort();
    this.turns.rested(atMs);
    this.dialogs.closeAllOf(undefined);
    if (receipts.awaitsCommand) this.commandVerdict.set(COMMAND_VERDICT_MS, () => this.judgeCommand());
  }

  private judgeCommand(): void {
    const { receipts } = this.core;
    const [, unknown] = /^.*Unknown command: ([^\n█]+)/s.exec(this.port.screenText()) ?? [];
    if (!receipts.awaitsCommand) return;
    if (unknown === undefined || !receipts.awaits(unknown)) return receipts.accept();
    const cause = `Qwen Code has no command ${plainLine(unknown.trim(), 60)}.`;
    receipts.refuse(new Refusal('unknown-command', `${cause} To send it as a prompt, put a word before it.`));
  }

  private takeFromTranscript(event: TranscriptEvent | null): void {
    if (!event) return;
    this.turns.take(event);
    if (event.type === 'prompt' && this.core.hasNoHooks && this.session)
      this.core.noteConversation(this.session, this.transcript.place?.path ?? null);
    if (event.type === 'model-menu') this.mayHaveNewModel = true;
    const isChoice = event.type === 'model-chosen' || (event.type === 'response' && this.mayHaveNewModel);
    if (!isChoice || !event.model) return;
    this.mayHaveNewModel = false;
    emit(this.port, { type: 'model-changed', model: event.model });
  }
}
