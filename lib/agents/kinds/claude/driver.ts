import { join } from 'node:path';
import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import { plainLine } from '../../../text/plain';
import type { Diagnosis, Driver, DriverPort, DriverSpec, Receipt, Relaunch, Typing } from '../../adapter';
import { DriverCore } from '../../driver/core';
import { takeExit } from '../../driver/exit';
import { Prompter } from '../../driver/prompter';
import { ReportFollower } from '../../driver/report-follower';
import { takeInput } from '../../driver/user-input';
import { KeyInterrupter } from '../../driver/interrupter';
import { KeyAnswers } from '../../driver/key-answers';
import { findPrompts, followRecord } from '../../driver/record';
import { emit } from '../../driver/emit';
import { ReportedFolder } from '../../driver/folder';
import { keepFields } from '../../driver/kept';
import { blockedByHook, isCommand, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { replyWithNote } from '../../driver/note';
import { FileLane } from '../../files/file-lane';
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
const LAST_WORDS = {
  lostConversation: /No conversation found with session ID/,
  rejectedFlags: /unknown option '--plugin-dir|--plugin-dir is disabled by/,
};

export class ClaudeDriver implements Driver {
  private readonly core: DriverCore<Asking>;
  private readonly prompter: Prompter;
  private readonly reports: ReportFollower;
  private readonly keyAnswers: KeyAnswers<Asking>;
  private readonly interrupter: KeyInterrupter;
  private readonly dialogs: Dialogs;
  private readonly transcript: JsonTail;
  /** A command that opens a menu leaves no other trace. */
  private readonly submissions: JsonTail;
  private readonly folder: ReportedFolder;
  private readonly turnEnd: TurnEnd;
  private readonly statusLine: StatusLine;
  private readonly stillness: Timer;
  private readonly subagentResult: Timer;
  private readonly firstReport: Timer;
  private readonly secondSubmit: Timer;
  private readonly conversationsHeard = new Set<string | undefined>();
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

  constructor(
    private readonly port: DriverPort,
    spec: DriverSpec,
    diagnosis?: Promise<Diagnosis>,
  ) {
    const core = new DriverCore<Asking>(port, spec, { diagnosis });
    const settingsFiles = new FileLane();
    this.core = core;
    this.prompter = new Prompter(core, {
      readKeys: () => readKeys(spec, settingsFiles),
      enter: (prompt) => this.enter(prompt),
    });
    this.reports = new ReportFollower(core, {
      own: (report) => this.ownReport(report),
      unblocked: (report) => this.unblocked(report),
    });
    this.keyAnswers = new KeyAnswers(core, {
      delays: KEY_DELAYS,
      userPressed: (key, entry) => this.keyInDialog(key, entry),
    });
    this.interrupter = new KeyInterrupter(core, this.prompter, { input: (input) => this.input(input) });
    this.dialogs = new Dialogs(port, core.requests);
    this.transcript = followRecord(core, 'transcript', new FileLane(), (line) => {
      for (const event of eventsOfLine(line)) this.takeFromTranscript(event);
    });
    this.submissions = new JsonTail({
      scope: port.scope,
      files: settingsFiles,
      isBusy: () => false,
      onLine: (line) => this.takeSubmission(line),
    }).keptAs('submissions', port);
    this.folder = new ReportedFolder(port, spec.cwd);
    this.turnEnd = new TurnEnd(port, core.turns);
    this.statusLine = new StatusLine(port, core.spec);
    this.stillness = new Timer(port.scope);
    this.subagentResult = new Timer(port.scope);
    this.firstReport = new Timer(port.scope);
    this.secondSubmit = new Timer(port.scope);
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
    if (pending?.firstReport) this.firstReport.set(FIRST_REPORT_WITHIN_MS, () => this.core.turns.ready());
  }

  receiptOf = (prompt: string): Promise<Receipt> | null => this.prompter.receiptOf(prompt);
  grantOpen = (): Promise<void> => this.core.requests.grantOpen(this);
  interrupt = (): Promise<boolean> => this.interrupter.interrupt();
  exit = (code: number): Relaunch | null => takeExit(this.core, code, LAST_WORDS);

  hook(payload: unknown, gone: AbortSignal, isRepeated = false): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return this.statusLine.take(payload) ?? {};
    this.core.hookHeard();
    if (hook.agent_id === undefined) this.conversationsHeard.add(hook.session_id);
    this.stillness.cancel();
    this.secondSubmit.cancel();
    this.transcript.expectLines();
    if (hook.hook_event_name === 'PostModelSwitch') return this.modelSwitched(hook);
    // On a resume, the folder in SessionStart is not yet the conversation's.
    if (hook.agent_id === undefined && hook.source !== 'resume') this.folder.note(hook.cwd);
    // Claude Code does not wait for this hook, so it may come in the next turn. It only bears out a report.
    if (hook.hook_event_name === 'StopFailure' && hook.agent_id === undefined && this.core.hasReports) {
      this.core.turns.endProved();
      return {};
    }
    const transcript = hook.agent_id === undefined ? this.followConversation(hook) : null;
    const following = transcript === null ? null : this.transcript.follow(transcript);
    const reply = this.replyTo(hook, gone, isRepeated);
    // Claude Code waits for the reply, so nothing that it writes after this hook is missed.
    return following ? following.then(() => reply) : reply;
  }

  report(text: string): void {
    if (this.sendsNoReports) return;
    this.transcript.expectLines();
    this.reports.take(text);
  }

  async submit(prompt: string, force: boolean): Promise<Receipt> {
    if (isCommand(prompt)) {
      await this.submissions.follow(join(configFolderOf(this.core.spec.env), 'history.jsonl'));
      await this.submissions.read();
      this.submissions.expectLines();
    }
    this.transcript.expectPrompt(prompt);
    return this.prompter.submit(prompt, force);
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    this.transcript.expectLines();
    const held = this.core.requests.all.some((entry) => entry.request.id === request.id && entry.handle.isHeld);
    if (held) return this.dialogs.reply(this.core.requests.claim(request, settlement), answer);
    if (this.core.box.draft.present)
      throw new Refusal('draft-hides-dialog', 'A draft in its input box hides the dialog. Answer it in its pane.');
    const entry = await this.keyAnswers.press(request, [answer.type === 'no' ? 'Escape' : '1'], settlement);
    if (!this.core.hasReports) this.core.requests.close(entry);
    await this.core.requests.confirmed(entry);
  }

  input(input: UserInput): void {
    if (this.core.busy) this.transcript.expectLines();
    const interrupts = input.type === 'key' && this.core.box.keys.interrupt.some((chord) => chord.at(-1) === input.key);
    if (interrupts && !this.core.hasReports && this.core.turns.running) this.awaitStillness();
    // A draft hides any dialog.
    const suspends = input.type === 'key' && input.key === 'C-z';
    if (this.core.box.draft.present && !suspends) this.core.box.take(input);
    else takeInput(this.core, input, this.keyAnswers);
  }

  unsavedWork(): string | null {
    return this.hasScheduledPrompts ? 'a scheduled prompt' : this.core.box.unsavedWork;
  }

  output(): void {
    this.core.output();
    this.turnEnd.output();
    if (this.stillness.pending) this.awaitStillness();
  }

  findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    return findPrompts(this.core, typings, (conversation) => readTranscript(this.core.spec, conversation, null));
  }

  /** The versions that send no reports drop the key that comes with their first paste, and the prompt stays in the box. */
  private enter(prompt: string): void {
    this.core.box.enter(prompt);
    if (this.core.hasReports || this.core.busy || isCommand(prompt)) return;
    this.secondSubmit.set(SUBMIT_AGAIN_AFTER_MS, () => {
      const isUntouched = !this.core.box.draft.present && this.port.summary().ready;
      if (isUntouched && this.core.receipts.awaits(prompt)) this.core.box.press(this.core.box.keys.submit[0] ?? []);
    });
  }

  private keyInDialog(key: string, entry: Pending<Asking>): boolean {
    const { kind, questions } = entry.request;
    const [question, ...more] = questions;
    const choices = kind === 'permission' ? 4 : (question?.options.length ?? 2);
    const chooses = key === 'Enter' || (Number(key) >= 1 && Number(key) <= choices);
    if (key === 'Escape') entry.answered = REFUSED_IN_PANE;
    if (!chooses || question?.multiple || more.length > 0) return false;
    // What a subagent's call does next is not in the transcript, so only a report could confirm its answer.
    if (entry.handle.isHeld || this.core.hasReports) this.core.requests.presume(entry);
    else this.core.requests.close(entry);
    return true;
  }

  private unblocked({ state, id }: Report): void {
    this.core.requests.closeAll(() => true, state === 'idle' && id === '' ? REFUSED_IN_PANE : undefined);
  }

  private ownReport(report: Report): void {
    // It counts a shell in the background as work, but that may be a server which never ends.
    const rests = report.state === 'working' && ONLY_SHELLS.test(report.text ?? '');
    const state = !rests ? report.state : this.core.notices.hooksHeard ? 'idle' : 'done';
    if (state === 'working' && this.core.notices.hooksHeard && !this.port.summary().turnRunning)
      return this.core.turns.reportedTentatively();
    if (state === 'error') this.unanswered = null;
    if (state === 'idle' && this.core.turns.running && this.core.turns.believes(state)) this.awaitPutBack();
    this.reports.moveTurn({ ...report, state });
  }

  /** An interrupt before the first token leaves no sign, other than a report and a screen that stands still. */
  private awaitStillness(): void {
    this.stillness.set(STILL_SCREEN_MS, () => {
      if (this.core.requests.dialogOpen || !this.core.turns.running) return;
      this.awaitPutBack();
      this.core.turns.interrupt();
    });
  }

  /** Such an interrupt also puts the prompt back in the input box. Nothing is typed until it is known to be one. */
  private awaitPutBack(): void {
    if (this.unanswered === null) return;
    this.putBack = { prompt: this.unanswered, id: this.promptId };
    this.core.box.draft.restore(this.unanswered);
    this.unanswered = null;
    this.core.box.pause(TRANSCRIPT_LAG_MS, () => this.takeBackUnrecorded());
  }

  /** A prompt of nsq's that was put back before the transcript had it is nowhere else, so it goes to the queue. */
  private takeBackUnrecorded(): void {
    const prompt = this.putBack?.prompt;
    if (prompt === undefined || !this.core.receipts.isUnrecorded(prompt)) return;
    this.core.box.draft.withdraw(prompt);
    // Behind a slow hook it has counted as accepted already.
    if (!this.core.receipts.awaits(prompt)) return this.core.box.takeOut(prompt);
    this.core.receipts.doubt('It was interrupted before it had taken the prompt.');
  }

  /** The model had begun on this prompt, so it is not put back. */
  private answerBegun(id: string | undefined): void {
    if (id === this.promptId) this.unanswered = null;
    if (!this.putBack || this.putBack.id !== id) return;
    this.core.box.draft.withdraw(this.putBack.prompt);
    this.putBack = null;
    this.core.box.resume();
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
    if (permission_mode !== undefined) this.core.noteBypassing(permission_mode === 'bypassPermissions');
    // A conversation can be resumed only once it has a prompt.
    if (!id || (event === 'SessionStart' && source === 'startup')) return null;
    // On a resume from another folder, the path in SessionStart is wrong.
    const transcript = event === 'SessionStart' && source !== 'compact' ? null : (path ?? null);
    this.core.noteConversation(id, transcript);
    if (event !== 'UserPromptSubmit') this.promptId = prompt_id ?? this.promptId;
    return transcript;
  }

  private replyTo(hook: Hook, gone: AbortSignal, isRepeated: boolean): Promise<object> | object {
    if (hook.agent_id === undefined && hook.hook_event_name !== 'UserPromptSubmit') this.answerBegun(hook.prompt_id);
    if (hook.hook_event_name === 'SessionStart' && this.core.receipts.awaitsCommand) this.core.receipts.accept();
    if (hook.hook_event_name === 'PermissionRequest') return this.dialogs.open(hook, gone, isRepeated);
    this.take(hook);
    return replyWithNote(this.port, hook);
  }

  private take(hook: Hook): void {
    switch (hook.hook_event_name) {
      case 'SessionStart':
        if (hook.session_id && (hook.source === 'startup' || hook.source === 'clear'))
          this.statusLine.conversationBegan(hook.session_id);
        return this.firstReport.set(FIRST_REPORT_WITHIN_MS, () => this.core.turns.ready());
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
        return this.core.turns.fail(hook.last_assistant_message ?? hook.error ?? null);
      default:
    }
  }

  private prompted({ prompt_id: id, prompt }: Hook): void {
    this.core.box.draft.promptTaken();
    if (id !== undefined && id === this.promptId && this.core.turns.running) {
      this.queuedPrompts++;
      this.stopsSinceQueued = 0;
      return this.core.turns.queue(prompt);
    }
    this.promptId = id;
    this.isDequeuedTurn = false;
    this.unanswered = prompt === undefined || prompt.startsWith('<task-notification>') ? null : prompt;
    this.queuedPrompts = 0;
    if (this.unanswered !== null)
      this.core.receipts.notice(this.core.receipts.awaitsCommand ? 0 : PROMPT_HOOKS_TAKE_MS, prompt);
    this.turnEnd.turnBegan();
    this.core.turns.start(this.unanswered ?? undefined);
    this.core.turns.requireProofOfEnd();
    this.core.turns.ready();
  }

  private promptRecorded(text: string, id: string | undefined): void {
    this.sendsNoReports = !this.core.hasReports;
    if (this.core.turns.running) this.core.turns.requireProofOfEnd();
    if (this.core.turns.running && this.isDequeuedTurn && id !== undefined) {
      this.promptId = id;
      this.unanswered = this.unanswered === null ? text : `${this.unanswered}\n${text}`;
    }
    this.core.receipts.record(text);
  }

  /** Claude Code puts such a prompt back in its input box. */
  private promptBlocked(text: string, reason: string): void {
    const refusal = blockedByHook(reason);
    const prompt = text || (this.unanswered ?? '');
    if (this.core.receipts.refuse(refusal, prompt)) this.core.box.takeOut(prompt);
    else this.core.box.draft.restore(prompt);
    // One that was typed during a turn leaves that turn running.
    if (this.queuedPrompts > 0) return;
    this.unanswered = null;
    this.core.turns.fail(refusal.message);
  }

  private takeSubmission(line: unknown): void {
    const { display = '', sessionId } = Submitted.safeParse(line).data ?? {};
    const isOurs = this.conversationsHeard.size === 0 || this.conversationsHeard.has(sessionId);
    if (isOurs && this.core.receipts.awaitsCommand && this.core.receipts.awaits(display))
      this.core.receipts.notice(COMMAND_VERDICT_MS);
  }

  /** A queued prompt begins its turn with no hook. The transcript may tell of that when the turn is already over. */
  private dequeued(): void {
    if (this.queuedPrompts === 0) return;
    this.queuedPrompts = 0;
    const over = this.core.hasReports ? !this.port.summary().turnRunning : this.stopsSinceQueued > 1;
    if (over) return this.core.turns.stopExpecting();
    this.isDequeuedTurn = true;
    // The line that tells of an interrupt of the turn before may still follow.
    this.promptId = undefined;
    this.unanswered = null;
    this.turnEnd.workGoesOn();
    // After an Escape before the first token, this is the only sign that the turn before it has ended.
    if (this.stopsSinceQueued === 0) {
      const { turns, hasNoHooks } = this.core;
      // A command such as /compact ends with no Stop hook too.
      if (!hasNoHooks && turns.mayBeInterrupted) turns.cutShort();
      else turns.interruptions++;
    }
    this.core.turns.start();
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
    this.core.requests.close(this.dialogs.callDecided(id, hook.agent_id));
    const files = filesWritten(hook);
    if (files) this.port.wrote(files);
  }

  private stopped({ last_assistant_message: message, background_tasks: tasks, ...hook }: Hook): void {
    this.port.metered({ type: 'context', size: hook.context_window?.context_window_size });
    this.hasScheduledPrompts = hook.session_crons.length > 0;
    this.stopsSinceQueued++;
    this.core.turns.say(message);
    this.dialogs.closeAllOf(undefined, CLOSED_BY_CLI);
    const running = tasks.filter(({ type, status }) => type === 'subagent' && status === 'running');
    this.subagents = new Set(running.map(({ id }) => id));
    this.countSubagents();
    this.turnEnd.stopHookRan({ awaitsSummary: !this.core.hasReports && this.transcript.following });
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
        return this.core.turns.fail(event.text);
      case 'call-started':
        return this.core.requests.close(this.dialogs.callDecided(event.id, undefined));
      case 'call-refused':
        return this.dialogs.callRefused(event.id);
      case 'prompt-recorded':
        return this.promptRecorded(event.text, event.promptId);
      case 'prompt-queued':
        return this.core.receipts.awaits(event.text) ? this.core.receipts.accept() : undefined;
      case 'prompt-blocked':
        return this.promptBlocked(event.text, event.reason);
      case 'command-unknown':
        if (this.core.receipts.awaitsCommand)
          this.core.receipts.refuse(new Refusal('unknown-command', plainLine(event.text)));
        return;
      case 'turn-sent-back':
        return this.turnEnd.workGoesOn();
      case 'stop-hooks-ran':
        return this.turnEnd.summaryRead();
      case 'turn-over':
        return this.core.turns.endProved();
      case 'interrupted':
        this.answerBegun(event.promptId);
        if (event.promptId === this.promptId) this.core.turns.interruptions++;
        // Reports are sooner, and know of the queued prompt that may follow.
        if (this.core.hasReports || event.promptId !== this.promptId) return;
        this.core.turns.interrupt();
        return this.dialogs.closeAllOf(undefined, REFUSED_IN_PANE);
      case 'queued-prompt-started':
        return this.dequeued();
      case 'queued-prompt-left':
        if (this.queuedPrompts > 0 && --this.queuedPrompts === 0) this.core.turns.stopExpecting();
    }
  }
}
