import { join } from 'node:path';
import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import { plainLine } from '../../../text/plain';
import type { DriverPort, DriverSpec, Receipt } from '../../adapter';
import { CliDriver } from '../../driver/cli-driver';
import { emit } from '../../driver/emit';
import { ReportedFolder } from '../../driver/folder';
import { keepFields } from '../../driver/kept';
import type { KeyBindings } from '../../driver/key-bindings';
import { blockedByHook, isCommand, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { replyWithNote } from '../../driver/note';
import { FileLane } from '../../files/file-lane';
import type { Entry } from '../../transcript/history';
import { JsonTail } from '../../transcript/json-tail';
import type { Report } from '../../driver/reports';
import { CLOSED_BY_CLI, type Pending, REFUSED_IN_PANE, settlementOf } from '../../driver/requests';
import { type Asking, Dialogs } from './dialogs';
import { Hook } from './hooks';
import { configFolderOf, readKeys } from './keys';
import { callKey, filesWritten } from './permission';
import { StatusLine } from './status-line';
import { type TranscriptEvent, eventsOfLine, readTranscript, Submitted } from './transcript';
import { TurnEnd } from './turn-end';

// Its spinner moves many times a second for as long as a turn runs.
const STILL_SCREEN_MS = 1000;
// The end of a subagent starts a turn that takes in its result.
const SUBAGENT_RESULT_WITHIN_MS = 3000;
// The transcript, which tells whether an interrupted prompt is back in the input box, is up to 300 ms late.
const TRANSCRIPT_LAG_MS = 1000;
// Its first hook comes before it has drawn its input box or a dialog. A report tells which, if it sends any.
const FIRST_REPORT_WITHIN_MS = 1500;
// Time for the transcript to say that a command does not exist.
const COMMAND_VERDICT_MS = 400;
// A prompt that has been submitted leads to a hook well within this.
const SUBMIT_AGAIN_AFTER_MS = 2000;
const ONLY_SHELLS = /^\d+ shells? still running$/;
const KEY_DELAYS = { afterTypingMs: 2500, afterOpeningMs: 1000 };

export class ClaudeDriver extends CliDriver<Asking> {
  protected readonly lastWords = {
    lostConversation: /No conversation found with session ID/,
    rejectedFlags: /unknown option '--plugin-dir|--plugin-dir is disabled by/,
  };
  private readonly dialogs = new Dialogs(this.port, this.requests);
  private readonly transcript = new JsonTail({
    scope: this.port.scope,
    files: new FileLane(),
    isBusy: () => this.busy,
    onLine: (line) => {
      this.receipts.recordHeard();
      for (const event of eventsOfLine(line)) this.takeFromTranscript(event);
    },
  }).keptAs('transcript', this.port);
  private readonly folder = new ReportedFolder(this.port, this.spec.cwd);
  private readonly settingsFiles = new FileLane();
  // A command that opens a menu leaves no other trace.
  private readonly submissions = new JsonTail({
    scope: this.port.scope,
    files: this.settingsFiles,
    isBusy: () => false,
    onLine: (line) => this.takeSubmission(line),
  }).keptAs('submissions', this.port);
  private readonly turnEnd = new TurnEnd(this.port, this.turns);
  private readonly statusLine = new StatusLine(this.port, this.spec);
  private readonly conversationsHeard = new Set<string | undefined>();
  private readonly stillness = new Timer(this.port.scope);
  private readonly subagentResult = new Timer(this.port.scope);
  private readonly firstReport = new Timer(this.port.scope);
  private readonly secondSubmit = new Timer(this.port.scope);
  private subagents = new Set<string | undefined>();
  private promptId: string | undefined;
  /** The prompt that Escape would put back in the input box, until the model has begun to answer it. */
  private unanswered: string | null = null;
  private putBack: { prompt: string; id: string | undefined } | null = null;
  private queuedPrompts = 0;
  private stopsSinceQueued = 0;
  /** This turn began from its own queue, so only the transcript tells its prompts and their id. */
  private isDequeuedTurn = false;
  /** It has taken a prompt without a report, so any report in its pane is from another program. */
  private sendsNoReports = false;
  private hasScheduledPrompts = false;

  constructor(port: DriverPort, spec: DriverSpec) {
    super(port, spec);
    keepFields(port, 'claude', this, () => ({
      conversationsHeard: this.conversationsHeard,
      subagents: this.subagents,
      promptId: this.promptId,
      unanswered: this.unanswered,
      putBack: this.putBack,
      queuedPrompts: this.queuedPrompts,
      stopsSinceQueued: this.stopsSinceQueued,
      isDequeuedTurn: this.isDequeuedTurn,
      sendsNoReports: this.sendsNoReports,
      hasScheduledPrompts: this.hasScheduledPrompts,
    }));
    const pending = port.keep('claude-timers', () => ({
      stillness: this.stillness.pending,
      subagentResult: this.subagentResult.pending,
      firstReport: this.firstReport.pending,
    }));
    if (pending?.stillness) this.awaitStillness();
    if (pending?.subagentResult) this.subagentResult.set(SUBAGENT_RESULT_WITHIN_MS, () => this.countSubagents());
    if (pending?.firstReport) this.firstReport.set(FIRST_REPORT_WITHIN_MS, () => this.turns.ready());
  }

  hook(payload: unknown, gone: AbortSignal, isRepeated = false): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return this.statusLine.take(payload) ?? {};
    this.hookHeard();
    if (hook.agent_id === undefined) this.conversationsHeard.add(hook.session_id);
    this.stillness.cancel();
    this.secondSubmit.cancel();
    this.transcript.expectLines();
    if (hook.hook_event_name === 'PostModelSwitch') return this.modelSwitched(hook);
    // On a resume, the folder in SessionStart is not yet the conversation's.
    if (hook.agent_id === undefined && hook.source !== 'resume') this.folder.note(hook.cwd);
    // Claude Code does not wait for this hook, so it may come in the next turn. Its report has come in time.
    if (hook.hook_event_name === 'StopFailure' && hook.agent_id === undefined && this.hasReports) return {};
    const transcript = hook.agent_id === undefined ? this.followConversation(hook) : null;
    const following = transcript === null ? null : this.transcript.follow(transcript);
    const reply = this.replyTo(hook, gone, isRepeated);
    // Claude Code waits for the reply, so nothing that it writes after this hook is missed.
    return following ? following.then(() => reply) : reply;
  }

  override report(text: string): void {
    if (this.sendsNoReports) return;
    this.transcript.expectLines();
    super.report(text);
  }

  override async submit(prompt: string, force: boolean): Promise<Receipt | void> {
    if (isCommand(prompt)) {
      await this.submissions.follow(join(configFolderOf(this.spec.env), 'history.jsonl'));
      await this.submissions.read();
      this.submissions.expectLines();
    }
    this.transcript.expectPrompt(prompt);
    return super.submit(prompt, force);
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    this.transcript.expectLines();
    const held = this.requests.all.some((entry) => entry.request.id === request.id && entry.handle.isHeld);
    if (held) return this.dialogs.reply(this.requests.claim(request, settlement), answer);
    if (this.box.draft.present)
      throw new Refusal('draft-hides-dialog', 'A draft in its input box hides the dialog. Answer it in its pane.');
    const entry = await this.answerByKeys(request, [answer.type === 'no' ? 'Escape' : '1'], KEY_DELAYS, settlement);
    if (!this.hasReports) this.requests.close(entry);
    await this.requests.confirmed(entry);
  }

  override input(input: UserInput): void {
    if (this.busy) this.transcript.expectLines();
    const interrupts = input.type === 'key' && this.box.keys.interrupt.some((chord) => chord.at(-1) === input.key);
    if (interrupts && !this.hasReports && this.turns.running) this.awaitStillness();
    // A draft hides any dialog.
    const suspends = input.type === 'key' && input.key === 'C-z';
    if (this.box.draft.present && !suspends) this.box.take(input);
    else super.input(input);
  }

  override unsavedWork(): string | null {
    return this.hasScheduledPrompts ? 'a scheduled prompt' : super.unsavedWork();
  }

  override output(): void {
    super.output();
    this.turnEnd.output();
    if (this.stillness.pending) this.awaitStillness();
  }

  /** The versions that send no reports drop the key that comes with their first paste, and the prompt stays in the box. */
  protected override enter(prompt: string): void {
    super.enter(prompt);
    if (this.hasReports || this.busy || isCommand(prompt)) return;
    this.secondSubmit.set(SUBMIT_AGAIN_AFTER_MS, () => {
      const isUntouched = !this.box.draft.present && this.port.summary().ready;
      if (isUntouched && this.receipts.awaits(prompt)) this.box.press(this.box.keys.submit[0] ?? []);
    });
  }

  protected override readKeys(): Promise<KeyBindings> {
    return readKeys(this.spec, this.settingsFiles);
  }

  protected readRecord(conversation: string): Promise<Entry[]> {
    return readTranscript(this.spec, conversation, null);
  }

  protected override keyInDialog(key: string, entry: Pending<Asking>): boolean {
    const { kind, questions } = entry.request;
    const [question, ...more] = questions;
    const choices = kind === 'permission' ? 4 : (question?.options.length ?? 2);
    const chooses = key === 'Enter' || (Number(key) >= 1 && Number(key) <= choices);
    if (key === 'Escape') entry.answered = REFUSED_IN_PANE;
    if (!chooses || question?.multiple || more.length > 0) return false;
    // What a subagent's call does next is not in the transcript, so only a report could confirm its answer.
    if (entry.handle.isHeld || this.hasReports) this.requests.presume(entry);
    else this.requests.close(entry);
    return true;
  }

  protected override unblocked({ state, id }: Report): void {
    this.requests.closeAll(() => true, state === 'idle' && id === '' ? REFUSED_IN_PANE : undefined);
  }

  protected override ownReport(report: Report): void {
    // It counts a shell in the background as work, but that may be a server which never ends.
    const rests = report.state === 'working' && ONLY_SHELLS.test(report.text ?? '');
    const state = !rests ? report.state : this.notices.hooksHeard ? 'idle' : 'done';
    if (state === 'working' && this.notices.hooksHeard && !this.port.summary().turnRunning)
      return this.turns.reportedTentatively();
    if (state === 'error') this.unanswered = null;
    if (state === 'idle' && this.turns.running) this.awaitPutBack();
    super.ownReport({ ...report, state });
  }

  /** An interrupt before the first token leaves no sign, other than a report and a screen that stands still. */
  private awaitStillness(): void {
    this.stillness.set(STILL_SCREEN_MS, () => {
      if (this.requests.dialogOpen || !this.turns.running) return;
      this.awaitPutBack();
      this.turns.interrupt();
    });
  }

  /** Such an interrupt also puts the prompt back in the input box. Nothing is typed until it is known to be one. */
  private awaitPutBack(): void {
    if (this.unanswered === null) return;
    this.putBack = { prompt: this.unanswered, id: this.promptId };
    this.box.draft.restore(this.unanswered);
    this.unanswered = null;
    this.box.pause(TRANSCRIPT_LAG_MS, () => this.takeBackUnrecorded());
  }

  /** A prompt of nsq's that was put back before the transcript had it is nowhere else, so it goes to the queue. */
  private takeBackUnrecorded(): void {
    const prompt = this.putBack?.prompt;
    if (prompt === undefined || !this.receipts.isUnrecorded(prompt)) return;
    this.box.draft.withdraw(prompt);
    // Behind a slow hook it has counted as accepted already.
    if (!this.receipts.awaits(prompt)) return this.box.takeOut(prompt);
    this.receipts.doubt('It was interrupted before it had taken the prompt.');
  }

  /** The model had begun on this prompt, so it is not put back. */
  private answerBegun(id: string | undefined): void {
    if (id === this.promptId) this.unanswered = null;
    if (!this.putBack || this.putBack.id !== id) return;
    this.box.draft.withdraw(this.putBack.prompt);
    this.putBack = null;
    this.box.resume();
  }

  /** Returns the path of its transcript, if the hook tells that. */
  private followConversation({
    hook_event_name: event,
    source,
    session_id: id,
    transcript_path: path,
    prompt_id,
    permission_mode,
  }: Hook): string | null {
    this.noteMode(permission_mode);
    // A conversation can be resumed only once it has a prompt.
    if (!id || (event === 'SessionStart' && source === 'startup')) return null;
    // On a resume from another folder, the path in SessionStart is wrong.
    const transcript = event === 'SessionStart' && source !== 'compact' ? null : (path ?? null);
    this.follow(id, transcript);
    if (event !== 'UserPromptSubmit') this.promptId = prompt_id ?? this.promptId;
    return transcript;
  }

  private replyTo(hook: Hook, gone: AbortSignal, isRepeated: boolean): Promise<object> | object {
    if (hook.agent_id === undefined && hook.hook_event_name !== 'UserPromptSubmit') this.answerBegun(hook.prompt_id);
    if (hook.hook_event_name === 'SessionStart' && this.receipts.awaitsCommand) this.receipts.accept();
    if (hook.hook_event_name === 'PermissionRequest') return this.dialogs.open(hook, gone, isRepeated);
    this.take(hook);
    return replyWithNote(this.port, hook);
  }

  private take(hook: Hook): void {
    switch (hook.hook_event_name) {
      case 'SessionStart':
        if (hook.session_id && (hook.source === 'startup' || hook.source === 'clear'))
          this.statusLine.conversationBegan(hook.session_id);
        return this.firstReport.set(FIRST_REPORT_WITHIN_MS, () => this.turns.ready());
      case 'UserPromptSubmit':
        return this.prompted(hook);
      case 'PostToolUse':
      case 'PostToolUseFailure':
        return this.toolEnded(hook);
      case 'SubagentStop':
        return this.subagentEnded(hook.agent_id);
      case 'Stop':
        return this.stopped(hook);
      case 'StopFailure':
        if (hook.agent_id !== undefined) return this.subagentEnded(hook.agent_id);
        return this.turns.fail(hook.last_assistant_message ?? hook.error ?? null);
      default:
    }
  }

  private prompted({ prompt_id: id, prompt }: Hook): void {
    this.box.draft.promptTaken();
    if (id !== undefined && id === this.promptId && this.turns.running) {
      this.queuedPrompts++;
      this.stopsSinceQueued = 0;
      return this.turns.queue(prompt);
    }
    this.promptId = id;
    this.isDequeuedTurn = false;
    this.unanswered = prompt === undefined || prompt.startsWith('<task-notification>') ? null : prompt;
    this.queuedPrompts = 0;
    if (this.unanswered !== null) this.receipts.notice(this.receipts.awaitsCommand ? 0 : PROMPT_HOOKS_TAKE_MS, prompt);
    this.turnEnd.turnBegan();
    this.turns.start(this.unanswered ?? undefined);
    this.turns.requireProofOfEnd();
    this.turns.ready();
  }

  private promptRecorded(text: string, id: string | undefined): void {
    this.sendsNoReports = !this.hasReports;
    if (this.turns.running) this.turns.requireProofOfEnd();
    if (this.turns.running && this.isDequeuedTurn && id !== undefined) {
      this.promptId = id;
      this.unanswered = this.unanswered === null ? text : `${this.unanswered}\n${text}`;
    }
    this.receipts.record(text);
  }

  /** Claude Code puts such a prompt back in its input box. */
  private promptBlocked(text: string, reason: string): void {
    const refusal = blockedByHook(reason);
    const prompt = text || (this.unanswered ?? '');
    if (this.receipts.refuse(refusal, prompt)) this.box.takeOut(prompt);
    else this.box.draft.restore(prompt);
    // One that was typed during a turn leaves that turn running.
    if (this.queuedPrompts > 0) return;
    this.unanswered = null;
    this.turns.fail(refusal.message);
  }

  private takeSubmission(line: unknown): void {
    const { display = '', sessionId } = Submitted.safeParse(line).data ?? {};
    const isOurs = this.conversationsHeard.size === 0 || this.conversationsHeard.has(sessionId);
    if (isOurs && this.receipts.awaitsCommand && this.receipts.awaits(display))
      this.receipts.notice(COMMAND_VERDICT_MS);
  }

  /** A queued prompt begins its turn with no hook. The transcript may tell of that when the turn is already over. */
  private dequeued(): void {
    if (this.queuedPrompts === 0) return;
    this.queuedPrompts = 0;
    const over = this.hasReports ? !this.port.summary().turnRunning : this.stopsSinceQueued > 1;
    if (over) return this.turns.stopExpecting();
    this.isDequeuedTurn = true;
    // The line that tells of an interrupt of the turn before may still follow.
    this.promptId = undefined;
    this.unanswered = null;
    this.turnEnd.workGoesOn();
    // After an Escape before the first token, this is the only sign that the turn before it has ended.
    if (this.stopsSinceQueued === 0) this.turns.interruptions++;
    this.turns.start();
  }

  /** A switch with any other source is its own, such as a fallback from an overloaded model. */
  private modelSwitched({ source, requested_model, to_model }: Hook): object {
    const model = requested_model ?? to_model;
    if (model && (source === 'command' || source === 'picker')) emit(this.port, { type: 'model-changed', model });
    return {};
  }

  private toolEnded(hook: Hook): void {
    const id = hook.tool_use_id ?? '';
    this.dialogs.callMade(id, callKey(hook.tool_name, hook.tool_input));
    this.requests.close(this.dialogs.callDecided(id, hook.agent_id));
    const files = filesWritten(hook);
    if (files) this.port.wrote(files);
  }

  private stopped({ last_assistant_message: message, background_tasks: tasks, ...hook }: Hook): void {
    this.port.metered({ type: 'context', size: hook.context_window?.context_window_size });
    this.hasScheduledPrompts = hook.session_crons.length > 0;
    this.stopsSinceQueued++;
    this.turns.say(message);
    this.dialogs.closeAllOf(undefined, CLOSED_BY_CLI);
    const running = tasks.filter(({ type, status }) => type === 'subagent' && status === 'running');
    this.subagents = new Set(running.map(({ id }) => id));
    this.countSubagents();
    this.turnEnd.stopHookRan({ awaitsSummary: !this.hasReports && this.transcript.following });
  }

  private subagentEnded(agent: string | undefined): void {
    if (agent !== undefined) this.dialogs.closeAllOf(agent, CLOSED_BY_CLI);
    if (this.subagents.delete(agent)) this.subagentResult.set(SUBAGENT_RESULT_WITHIN_MS, () => this.countSubagents());
  }

  private countSubagents(): void {
    this.subagentResult.cancel();
    emit(this.port, { type: 'background-changed', tasks: this.subagents.size });
  }

  private takeFromTranscript(event: TranscriptEvent): void {
    switch (event.type) {
      case 'call-made':
        return this.dialogs.callMade(event.id, event.key);
      case 'stopped-by-hook':
        // The prompt stays in the conversation, and the model is not asked.
        this.unanswered = null;
        return this.turns.fail(event.text);
      case 'call-started':
        return this.requests.close(this.dialogs.callDecided(event.id, undefined));
      case 'call-refused':
        return this.dialogs.callRefused(event.id);
      case 'prompt-recorded':
        return this.promptRecorded(event.text, event.promptId);
      case 'prompt-queued':
        return this.receipts.awaits(event.text) ? this.receipts.accept() : undefined;
      case 'prompt-blocked':
        return this.promptBlocked(event.text, event.reason);
      case 'command-unknown':
        if (this.receipts.awaitsCommand) this.receipts.refuse(new Refusal('unknown-command', plainLine(event.text)));
        return;
      case 'turn-sent-back':
        return this.turnEnd.workGoesOn();
      case 'stop-hooks-ran':
        return this.turnEnd.summaryRead();
      case 'turn-over':
        return this.turns.endProved();
      case 'interrupted':
        this.answerBegun(event.promptId);
        if (event.promptId === this.promptId) this.turns.interruptions++;
        // Reports are sooner, and know of the queued prompt that may follow.
        if (this.hasReports || event.promptId !== this.promptId) return;
        this.turns.interrupt();
        return this.dialogs.closeAllOf(undefined, REFUSED_IN_PANE);
      case 'queued-prompt-started':
        return this.dequeued();
      case 'queued-prompt-left':
        if (this.queuedPrompts > 0 && --this.queuedPrompts === 0) this.turns.stopExpecting();
    }
  }
}
