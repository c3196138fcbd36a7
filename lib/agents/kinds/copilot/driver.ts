import { StepQueue } from '../../../lifetime/step-queue';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import { plainLine } from '../../../text/plain';
import type { Diagnosis, Driver, DriverPort, DriverSpec, Receipt, Relaunch, Typing } from '../../adapter';
import { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { takeExit } from '../../driver/exit';
import { ReportedFolder } from '../../driver/folder';
import { interruptBetweenPrompts } from '../../driver/interrupter';
import { keepFields } from '../../driver/kept';
import { Prompter } from '../../driver/prompter';
import { findPrompts, followRecord } from '../../driver/record';
import { settlementOf } from '../../driver/requests';
import { takeInput } from '../../driver/user-input';
import { FileLane } from '../../files/file-lane';
import type { JsonTail } from '../../transcript/json-tail';
import { Composer } from './composer';
import { type Dialog, Dialogs } from './dialogs';
import { type Event, eventOf, lastEvent, readEvents } from './events';
import { readKeys, recordOf } from './home';
import { Hook, typedPrompt } from './hooks';
import { stopTurn } from './interrupt';
import { hasPastes, withPastes } from './pastes';
import { filesWritten } from './permission';
import { Subagents } from './subagents';
import { Turns } from './turns';

// It draws its frame some seconds before its input box on a loaded machine.
const BOX_SHOWS_WITHIN_MS = 10_000;
const LOOK_AFTER_OUTPUT_MS = 50;
const CHANGES_CONVERSATION_WITHIN_MS = 500;
// As against a model that it takes by itself, such as one for plan mode.
const CHOSEN_BY_USER = /_(?:command|picker|shortcut)$/;
const TRUST_DIALOG = /Do you trust\s+the\s+files/;
const LAST_WORDS = {
  lostConversation: /No session, task, or name matched/,
  rejectedFlags: /(?:unexpected argument|unknown option) '--plugin/,
};

/** What only the host that starts it knows. */
interface Start {
  diagnosis: Promise<Diagnosis>;
  /** The conversation that nsq has told it to open, new or old. */
  conversation: string | null;
}

export class CopilotDriver implements Driver {
  private readonly core: DriverCore<Dialog>;
  private readonly prompter: Prompter;
  private readonly composer: Composer;
  private readonly dialogs: Dialogs;
  private readonly subagents: Subagents;
  private readonly turns: Turns;
  private readonly folder: ReportedFolder;
  private readonly files = new FileLane();
  private readonly record: JsonTail;
  private readonly arrivals = new StepQueue();
  private readonly look: Timer;
  /** The conversation whose record is followed. It can be resumed only once that has lines. */
  private followed: string | null = null;
  private hasStarted = false;
  private lastKey: string | null = null;
  private cwd: string;
  /** What each tool call that is under way may write. */
  private writes = new Map<string | undefined, string[]>();

  constructor(
    private readonly port: DriverPort,
    spec: DriverSpec,
    start?: Start,
  ) {
    const core = new DriverCore<Dialog>(port, spec, {
      diagnosis: start?.diagnosis,
      speaksWithinMs: BOX_SHOWS_WITHIN_MS,
      silentScreen: () => (TRUST_DIALOG.test(port.screenText()) ? 'Asks whether you trust this folder' : undefined),
    });
    this.core = core;
    this.composer = new Composer(core);
    this.prompter = new Prompter(core, {
      readKeys: () => readKeys(spec, this.files),
      enter: (prompt) => {
        this.record.expectPrompt(prompt);
        this.composer.enter(prompt);
      },
    });
    this.dialogs = new Dialogs(core, () => this.record.expectLines());
    this.subagents = new Subagents(core);
    this.turns = new Turns(
      core,
      (settlement) => this.dialogs.closeOwn(settlement, this.subagents.isAtWork),
      () => this.composer.holdsText,
    );
    this.record = followRecord(core, 'events', this.files, (line) => this.takeFromRecord(eventOf(line)));
    this.folder = new ReportedFolder(port, spec.cwd);
    this.look = new Timer(port.scope);
    this.cwd = spec.cwd;
    keepFields(port, 'copilot', this, () => ({
      followed: this.followed,
      hasStarted: this.hasStarted && port.summary().heard,
      cwd: this.cwd,
      writes: this.writes,
    }));
    const conversation = start?.conversation;
    if (conversation) void this.arrivals.run(() => this.follow(conversation));
    if (!this.hasStarted) this.look.set(LOOK_AFTER_OUTPUT_MS, () => this.lookForBox());
  }

  receiptOf = (prompt: string): Promise<Receipt> | null => this.prompter.receiptOf(prompt);
  grantOpen = (): Promise<void> => this.dialogs.grantOpen();
  interrupt = (): Promise<boolean> => interruptBetweenPrompts(this.core, () => this.stopTurn());
  exit = (code: number): Relaunch | null => takeExit(this.core, code, LAST_WORDS);
  unsavedWork = (): string | null =>
    this.core.box.unsavedWork ?? (this.composer.holdsText ? 'a draft in its input box' : null);

  output(): void {
    this.core.output();
    if (!this.hasStarted) this.look.setIfIdle(LOOK_AFTER_OUTPUT_MS, () => this.lookForBox());
  }

  async submit(prompt: string, force: boolean): Promise<Receipt> {
    await this.composer.check(force);
    return this.prompter.submit(prompt, force).finally(() => this.composer.stop());
  }

  answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    return this.dialogs.answer(request, answer, settlement);
  }

  findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    return findPrompts(this.core, typings, (conversation) => readEvents(this.core.spec, conversation, null));
  }

  hook(payload: unknown): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return {};
    this.core.hookHeard();
    this.record.expectLines();
    if (hook.event === 'permissionRequest') return this.composer.makeWayForDialog().then(() => ({}));
    return this.arrivals.run(async () => {
      const { sessionId, agentId } = hook.data;
      const opens = hook.event === 'sessionStart' || hook.event === 'userPromptSubmitted';
      if (opens && sessionId && agentId === undefined) await this.follow(sessionId);
      await this.record.read();
      const { prompt = '' } = hook.data;
      if (hasPastes(prompt)) hook.data.prompt = await withPastes(prompt, recordOf(this.core.spec, sessionId ?? ''));
      return this.replyTo(hook);
    });
  }

  input(input: UserInput): void {
    const { core } = this;
    const { draft, keys } = core.box;
    const key = input.type === 'key' ? input.key : null;
    this.record.expectLines();
    if (key === 'C-z' || core.requests.dialogOpen) return takeInput(core, input, this.dialogs);
    if (!this.hasStarted) return void core.silentStart.takes(input);
    if (key === 'Escape' && this.lastKey === key) this.turns.escaped();
    else if (key === 'Escape') this.turns.watchForTakeBack();
    this.lastKey = key;
    // A menu has the keys, or a dialog that the record has yet to tell of.
    if (!this.composer.hasCursor && !draft.present) return;
    if (key === 'C-c' && keys.vim && !draft.inNormalMode) draft.inNormalMode = true;
    else if (key === 'C-c' && core.turns.running) return;
    else if ((key === 'Enter' || key === 'C-q') && core.turns.running && draft.present && !draft.completes) {
      core.box.take({ type: 'key', key: 'Enter', text: null });
      if (!draft.present) core.turns.queue();
    } else takeInput(core, input);
  }

  private async stopTurn(): Promise<boolean> {
    await Promise.all([this.prompter.refreshKeys(), this.record.read()]);
    return stopTurn(this.core, () => {
      this.record.expectLines();
      this.turns.escaped();
    });
  }

  /** Copilot sends nothing before its first prompt. */
  private lookForBox(): void {
    if (this.hasStarted || !this.composer.isUp) return;
    this.hasStarted = true;
    this.core.silentStart.end();
    const { dangerous, dangerousRevoked } = this.core.spec;
    // No flag takes back what a conversation or the settings allow.
    if (!dangerousRevoked || dangerous) return this.core.turns.ready();
    this.composer.enter('/allow-all off', () => {
      this.core.box.pause(CHANGES_CONVERSATION_WITHIN_MS);
      this.core.turns.ready();
      this.record.expectLines();
    });
  }

  private async follow(conversation: string): Promise<void> {
    if (conversation === this.followed) return;
    await this.record.read();
    if (this.followed !== null) this.subagents.clear();
    this.followed = conversation;
    const path = recordOf(this.core.spec, conversation);
    await this.record.follow(path);
    // A conversation keeps `--yolo` and `/allow-all on`.
    void lastEvent(path, 'session.permissions_changed').then((event) => {
      const isRevoked = this.core.spec.dangerousRevoked && !this.port.summary().heard;
      if (conversation === this.followed && !isRevoked)
        this.core.noteBypassing(event?.data.allowAllPermissions ?? false);
    });
  }

  private noteConversation(): void {
    if (this.followed !== null) this.core.noteConversation(this.followed, recordOf(this.core.spec, this.followed));
  }

  private noteFolder(folder: string | undefined): void {
    this.cwd = folder ?? this.cwd;
    this.folder.note(folder);
  }

  private replyTo({ event, data }: Hook): object {
    const { port, core } = this;
    if (data.agentId !== undefined || data.sessionId !== this.followed) return {};
    if (event === 'errorOccurred' && data.errorContext === 'model_call') {
      port.metered({ type: 'retrying', text: `retrying after ${plainLine(data.error?.message ?? 'an error', 120)}` });
    } else if (event === 'sessionEnd') {
      this.turns.cutOff();
      this.subagents.clear();
      core.box.pause(CHANGES_CONVERSATION_WITHIN_MS);
    }
    if (event !== 'userPromptSubmitted') return {};
    this.hasStarted = true;
    this.noteConversation();
    this.noteFolder(data.cwd);
    this.turns.prompted(typedPrompt(data.prompt ?? ''), data.timestamp);
    core.turns.ready();
    const note = port.note();
    if (note === null) return {};
    port.noteTold(note);
    return { additionalContext: note };
  }

  private takeFromRecord(event: Event | undefined): void {
    if (!event) return;
    const { type, data } = event;
    this.subagents.follow(event);
    this.dialogs.follow(event);
    this.followWrites(event);
    if (event.agentId !== undefined) return;
    if (type === 'user.message' || type === 'session.resume') this.noteConversation();
    else if (type === 'session.context_changed') this.noteFolder(data.cwd);
    else if (type === 'session.permissions_changed') this.core.noteBypassing(data.allowAllPermissions ?? false);
    else if (type === 'session.model_change' && data.newModel && CHOSEN_BY_USER.test(data.source ?? ''))
      emit(this.port, { type: 'model-changed', model: data.newModel });
    else if (['assistant.message', 'session.error', 'abort'].includes(type))
      this.port.metered({ type: 'retrying', text: null });
    this.turns.follow(event);
  }

  private followWrites({ type, data }: Event): void {
    const files = type === 'tool.execution_start' ? filesWritten(data, this.cwd) : null;
    if (files) this.writes.set(data.toolCallId, files);
    const written = type === 'tool.execution_complete' ? this.writes.get(data.toolCallId) : undefined;
    if (!written) return;
    this.writes.delete(data.toolCallId);
    if (data.success || written.length === 0) this.port.wrote(written);
  }
}
