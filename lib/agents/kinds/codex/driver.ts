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
import { ReportedFolder } from '../../driver/folder';
import { keepFields } from '../../driver/kept';
import type { Chord, KeyBindings } from '../../driver/key-bindings';
import { blockedByHook, isCommand, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { StepQueue } from '../../../lifetime/step-queue';
import { replyWithNote } from '../../driver/note';
import { FileLane } from '../../files/file-lane';
import type { JsonTail } from '../../transcript/json-tail';
import { parseReport, type Report } from '../../driver/reports';
import { planRequest } from '../../driver/request-text';
import {
  CLOSED_BY_CLI,
  GRANTED_BY_NSQ,
  isRefused,
  type Pending,
  REFUSED_IN_PANE,
  settlementOf,
} from '../../driver/requests';
import { Hook, QUESTION_TOOL } from './hooks';
import { readKeys, USUAL_APPROVAL_KEYS } from './keys';
import { callKey, describe, filesWritten, GRANT, keysFor, meaningOf } from './permission';
import { isSideChat, readRollout, type RolloutEvent, rolloutEventOf } from './rollout';
import { Subagents } from './subagents';

// Codex holds a dialog back until a second after the last typing, and a key before that lands in the input box.
const HELD_BACK_MS = 1000;
const KEY_DELAYS = { afterTypingMs: HELD_BACK_MS + 500, afterOpeningMs: 500 };
// A dialog follows its hook at once. A later one may be for something else, and must not be shown under that text.
const DIALOG_FOLLOWS_WITHIN_MS = 3000;
// Codex gives the reason nowhere but on its screen, a moment after it has written the rollout.
const REASON_FOR_BLOCK = /^.*Blocked by hook\s+└ ([^\n]+)/s;
const DRAWS_WITHIN_MS = 300;
const TOO_SOON = 'is disabled while a task is in progress';
const COMMAND_AGAIN_MS = 1000;
const PLAN = 'plan';
const LAST_WORDS = {
  lostConversation: /No saved session found/,
  rejectedFlags: /unknown configuration field\W+hooks|unexpected argument '(?:-c|--no-daemon)'/,
};

const isNoPlan = ({ handle }: Pending<string>): boolean => handle !== PLAN;
const isFork = ({ hook_event_name: event, source }: Hook): boolean => event === 'SessionStart' && source === 'fork';

/** The handle of a request is its `callKey`. */
export class CodexDriver implements Driver {
  private readonly core: DriverCore<string>;
  private readonly prompter: Prompter;
  private readonly reports: ReportFollower;
  private readonly keyAnswers: KeyAnswers<string>;
  private readonly interrupter: KeyInterrupter;
  private readonly files = new FileLane();
  private readonly rollout: JsonTail;
  // What a hook or an error report means depends on the rollout, and reading that takes a moment:
  //
  //   Stop, done    Stop waits for the line with the plan, and "done" must not overtake it
  //   error, idle   "error" waits for the line with the reason, and "idle" must not overtake it
  //
  // So hooks and reports are taken in the order in which they came.
  private readonly arrivals = new StepQueue();
  private readonly subagents: Subagents;
  private readonly folder: ReportedFolder;
  private readonly blockShown: Timer;
  private readonly commandAgain: Timer;
  private readonly sideConversations = new Set<string | undefined>();
  /** Hooks of dialogs that may never open: another hook may answer first, and a question needs plan mode. */
  private announced: { hook: Hook; atMs: number }[] = [];
  private turn: string | undefined;
  private plan: string | null = null;
  private reviewsItself = false;
  private approvalKeys = USUAL_APPROVAL_KEYS;
  /** The prompt that began this turn, until the rollout has it. */
  private unrecorded: string | null = null;

  /** Those that wait their turn among the arrivals. */
  private waitingReports: string[] = [];

  constructor(
    private readonly port: DriverPort,
    spec: DriverSpec,
    diagnosis?: Promise<Diagnosis>,
  ) {
    const core = new DriverCore<string>(port, spec, { diagnosis });
    this.core = core;
    this.prompter = new Prompter(core, { readKeys: () => this.readKeys(), enter: (prompt) => this.enter(prompt) });
    this.reports = new ReportFollower(core, {
      own: (report) => this.ownReport(report),
      blocked: () => this.openAnnounced(),
      unblocked: (report) => this.unblocked(report),
    });
    this.keyAnswers = new KeyAnswers(core, {
      delays: KEY_DELAYS,
      userPressed: (key, entry) => this.keyInDialog(key, entry),
    });
    this.interrupter = new KeyInterrupter(core, this.prompter, {
      input: (input) => this.input(input),
      dismissal: () => this.dismissal(),
    });
    this.rollout = followRecord(core, 'rollout', this.files, (line) => this.takeFromRollout(rolloutEventOf(line)));
    this.subagents = new Subagents(port, this.files);
    this.folder = new ReportedFolder(port, spec.cwd);
    this.blockShown = new Timer(port.scope);
    this.commandAgain = new Timer(port.scope);
    keepFields(port, 'codex', this, () => ({
      sideConversations: this.sideConversations,
      announced: this.announced,
      turn: this.turn,
      plan: this.plan,
      reviewsItself: this.reviewsItself,
      unrecorded: this.unrecorded,
      waitingReports: this.waitingReports,
    }));
    this.announced = this.announced.map(({ hook }) => ({ hook, atMs: performance.now() }));
    for (const text of this.waitingReports.splice(0)) this.report(text);
    if (port.keep('codex-blocked', () => this.blockShown.pending)) this.turnEnded(null);
  }

  submit = (prompt: string, force: boolean): Promise<Receipt> => this.prompter.submit(prompt, force);
  output = (): void => this.core.output();
  receiptOf = (prompt: string): Promise<Receipt> | null => this.prompter.receiptOf(prompt);
  grantOpen = (): Promise<void> => this.core.requests.grantOpen(this);
  interrupt = (): Promise<boolean> => this.interrupter.interrupt();
  exit = (code: number): Relaunch | null => takeExit(this.core, code, LAST_WORDS);

  hook(payload: unknown): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return {};
    this.core.hookHeard();
    this.expectLines();
    return this.arrivals.run(() => {
      const needsRollouts = hook.transcript_path !== undefined || this.rollout.following || isFork(hook);
      return needsRollouts ? this.readRollouts(hook).then(() => this.replyTo(hook)) : this.replyTo(hook);
    });
  }

  report(text: string): void {
    this.expectLines();
    if (parseReport(text)?.state === 'error') void this.arrivals.run(() => this.rollout.read());
    this.waitingReports.push(text);
    void this.arrivals.run(() => this.reports.take(this.waitingReports.shift() ?? text));
  }

  /** Tab sends or queues the draft, unless it completes a word of it. */
  input(input: UserInput): void {
    const types = input.type === 'paste' || (input.type === 'key' && input.text !== null);
    if (types && this.core.box.draft.present && performance.now() - this.core.box.lastTypingMs < HELD_BACK_MS)
      this.core.box.take(input);
    else if (
      input.type === 'key' &&
      input.key === 'Tab' &&
      !this.core.requests.dialogOpen &&
      !this.core.box.draft.completes
    )
      this.core.box.draft.submitted();
    else takeInput(this.core, input, this.keyAnswers);
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    // Codex has no field for it: a refusal ends the turn, and the feedback is the next prompt.
    const feedback = answer.type === 'no' && answer.feedback;
    if (feedback && this.core.box.draft.present)
      throw new Refusal(
        'draft-hides-dialog',
        'There is a draft in its input box, where the reason would go. Answer a plain no.',
      );
    const keys =
      answer.type === 'no' && request.kind === 'question'
        ? this.dismissal()
        : keysFor(request, answer, this.approvalKeys, this.core.box.keys.submit[0]);
    const entry = await this.keyAnswers.press(request, keys, settlement);
    if (feedback) this.core.turns.queue();
    if (answer.type === 'no') this.refused(entry);
    else if (!this.core.hasReports && entry.handle !== PLAN) this.core.requests.close(entry);
    await this.core.requests.confirmed(entry);
    const receipt = feedback ? await this.submit(feedback, false) : undefined;
    if (receipt?.doubt) throw new Refusal('reason-not-taken', `It took the no, but not the reason. ${receipt.doubt}`);
  }

  unsavedWork(): string | null {
    return this.core.box.unsavedWork;
  }

  findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    return findPrompts(this.core, typings, (conversation) => readRollout(this.core.spec, conversation, null));
  }

  private async readKeys(): Promise<KeyBindings> {
    const keys = await readKeys(this.core.spec, this.files);
    this.approvalKeys = keys.approval;
    return keys;
  }

  private dismissal(): Chord {
    const isQuestion = this.core.requests.all[0]?.request.kind === 'question';
    return (isQuestion ? this.core.box.keys.interrupt[0] : undefined) ?? ['Escape'];
  }

  /** Codex tells nothing of a command, nor of a prompt during a turn until the model is free to take that. */
  private enter(prompt: string): void {
    this.rollout.expectPrompt(prompt);
    const orMenu = isCommand(prompt);
    if (orMenu || this.port.summary().turnRunning) this.core.box.whenEmptied({ orMenu }, () => this.judgeBox(prompt));
    if (orMenu) this.submitAgainIfTooSoon(prompt);
    this.core.box.enter(prompt);
  }

  /** Codex reports that it is idle while it still starts up. Until then, as in a turn, it leaves most commands in its box. */
  private submitAgainIfTooSoon(command: string): void {
    this.commandAgain.set(COMMAND_AGAIN_MS, () => {
      const { port, box, receipts } = this.core;
      const isInBox = port.lineBeforeCursor()?.endsWith(command.trim()) && !box.draft.present;
      if (!receipts.awaitsCommand || !isInBox || !port.screenText().includes(TOO_SOON)) return;
      if (port.summary().turnRunning) {
        box.takeOut(command);
        return void receipts.refuse(
          new Refusal('command-in-turn', 'Codex takes that command only when it is at rest.'),
        );
      }
      box.press(box.keys.submit[0] ?? []);
      this.submitAgainIfTooSoon(command);
    });
  }

  /** A command that Codex does not know stays in its box with the cursor before it, which looks like an empty box. */
  private judgeBox(prompt: string): void {
    const command = /^\s*(\/\S+)/.exec(prompt)?.[1];
    if (command === undefined || !this.port.lineAfterCursor()?.startsWith(command)) return this.core.receipts.accept();
    this.core.box.takeOut(prompt);
    const cause = `Codex did not take ${plainLine(command, 60)} as a command, so nothing was sent.`;
    this.core.receipts.refuse(new Refusal('unknown-command', `${cause} To send it as a prompt, put a word before it.`));
  }

  private keyInDialog(key: string, entry: Pending<string>): boolean {
    const meaning = meaningOf(key, entry.request, this.approvalKeys);
    if (meaning === 'refuses') {
      entry.answered = REFUSED_IN_PANE;
      this.refused(entry);
    } else if (meaning === 'accepts') {
      // Nothing tells of a plan that is turned down with Enter, so its turn is expected and may not come.
      if (entry.handle === PLAN) this.core.turns.queue();
      if (this.core.hasReports && entry.handle !== PLAN) this.core.requests.presume(entry);
      else this.core.requests.close(entry);
    }
    return meaning !== null;
  }

  private openAnnounced(): void {
    for (const { hook, atMs } of this.announced.splice(0)) {
      const content = describe(hook);
      const fits =
        content.kind === this.core.board.blocked?.kind && performance.now() - atMs < DIALOG_FOLLOWS_WITHIN_MS;
      if (fits) this.core.requests.open(content, callKey(hook));
    }
  }

  private unblocked({ state }: Report): void {
    // After a refusal Codex reports that it works, and then that it is idle.
    for (const entry of this.core.requests.all.filter(isRefused)) this.core.requests.refused(entry);
    this.core.requests.closeAll((entry) => isNoPlan(entry) && !(state === 'working' && isRefused(entry)));
  }

  private ownReport(report: Report): void {
    this.reports.moveTurn(report);
    if (report.state === 'idle') this.core.requests.closeAll(isRefused);
  }

  /** A report or a hook confirms the refusal of anything but a plan. */
  private refused(entry: Pending<string>): void {
    if (entry.handle !== PLAN) return;
    this.core.turns.dismiss();
    this.core.requests.close(entry);
  }

  /** Null for a hook of a subagent or a side chat. */
  private conversationOf({ session_id: id, agent_id }: Hook): string | null {
    return id && agent_id === undefined && !this.sideConversations.has(id) ? id : null;
  }

  private expectLines(): void {
    this.rollout.expectLines();
    this.subagents.expectLines();
  }

  /** Codex waits for the hook's reply, so this takes in all that came before the hook and misses nothing after it. */
  private async readRollouts(hook: Hook): Promise<void> {
    const { hook_event_name: event, transcript_path: path } = hook;
    if (isFork(hook) && (await isSideChat(this.files, path ?? ''))) this.sideConversations.add(hook.session_id);
    if (path && this.conversationOf(hook) !== null) await this.rollout.follow(path);
    if (path && event === 'SubagentStart') await this.subagents.follow(hook.agent_id ?? '', path);
    await this.rollout.read();
  }

  private replyTo(hook: Hook): object {
    const conversation = this.conversationOf(hook);
    if (conversation !== null) this.core.noteConversation(conversation, hook.transcript_path ?? null);
    if (conversation !== null) this.folder.note(hook.cwd);
    else if (hook.transcript_path) this.port.metered({ type: 'record', path: hook.transcript_path });
    if (hook.permission_mode !== undefined) this.core.noteBypassing(hook.permission_mode === 'bypassPermissions');
    if (hook.hook_event_name === 'PermissionRequest' && this.port.grantsPermissions()) {
      this.core.requests.passed(describe(hook), GRANTED_BY_NSQ);
      return GRANT;
    }
    this.take(hook);
    return conversation === null ? {} : replyWithNote(this.port, hook);
  }

  private take(hook: Hook): void {
    const own = hook.agent_id === undefined;
    switch (hook.hook_event_name) {
      case 'UserPromptSubmit':
        return own ? this.prompted(hook) : undefined;
      case 'PreToolUse':
      case 'PermissionRequest':
        return this.announce(hook);
      case 'PostToolUse':
        return this.toolEnded(hook);
      case 'SubagentStart':
        return this.subagents.started(hook.agent_id ?? '');
      case 'SubagentStop':
        return this.subagents.stopped(hook.agent_id ?? '');
      case 'Stop':
        return this.stopped(hook);
      case 'Interrupt':
        if (hook.turn_id !== this.turn) return;
        this.announced = [];
        this.unrecorded = null;
        this.core.turns.interrupt();
        if (!this.core.hasReports) this.core.requests.closeAll(isNoPlan, REFUSED_IN_PANE);
        return;
      case 'SessionStart':
    }
  }

  private prompted(hook: Hook): void {
    if (hook.turn_id !== this.turn) {
      // The rollout of a side chat is not followed.
      const isFollowed = this.conversationOf(hook) !== null && this.rollout.following;
      this.unrecorded = isFollowed ? (hook.prompt ?? null) : null;
      this.core.receipts.notice(isFollowed ? PROMPT_HOOKS_TAKE_MS : 0, hook.prompt);
    }
    this.turn = hook.turn_id;
    this.plan = null;
    this.core.box.draft.promptTaken();
    this.core.turns.start(hook.prompt);
    this.core.turns.requireProofOfEnd();
    this.core.turns.ready();
    this.core.requests.close(this.core.requests.find((key) => key === PLAN));
  }

  private announce(hook: Hook): void {
    const asks = hook.hook_event_name === 'PreToolUse';
    if (asks ? hook.tool_name !== QUESTION_TOOL : this.reviewsItself) return;
    if (this.core.hasReports && !this.core.board.blocked) this.announced.push({ hook, atMs: performance.now() });
    else this.core.requests.open(describe(hook), callKey(hook));
  }

  private toolEnded(hook: Hook): void {
    const key = callKey(hook);
    this.announced = this.announced.filter((other) => callKey(other.hook) !== key);
    this.core.requests.close(this.core.requests.find((other) => other === key));
    const files = filesWritten(hook);
    if (files) this.port.wrote(files);
  }

  private stopped({ last_assistant_message: message }: Hook): void {
    this.announced = this.announced.filter(({ hook }) => hook.agent_id !== undefined);
    this.unrecorded = null;
    this.core.turns.say(message ?? this.plan);
    if (!this.subagents.atWork) this.core.requests.closeAll(isNoPlan, CLOSED_BY_CLI);
    if (this.plan !== null) this.core.requests.open(planRequest(this.plan, 'leave plan mode and implement it'), PLAN);
    this.core.turns.endSoon();
  }

  private takeFromRollout(event: RolloutEvent | null): void {
    if (event?.type === 'reviewer') this.reviewsItself = event.automatic;
    else if (event?.type === 'plan') this.plan = event.text;
    else if (event?.type === 'prompt') this.promptRecorded(event.text);
    else if (event?.type === 'ended' && event.turn === this.turn) this.turnEnded(event.error);
  }

  private promptRecorded(text: string): void {
    this.unrecorded = null;
    this.core.receipts.record(text);
  }

  /** A turn that ends well with its prompt not recorded was blocked by a hook of the user's. */
  private turnEnded(error: string | null): void {
    if (error !== null) return this.core.turns.fail(error);
    const blocked = this.unrecorded;
    if (blocked === null) return this.core.turns.endProved();
    this.blockShown.set(DRAWS_WITHIN_MS, () => {
      // An interrupt ends it in the same way.
      if (this.unrecorded !== blocked || !this.core.turns.running) return;
      const refusal = blockedByHook(REASON_FOR_BLOCK.exec(this.port.screenText())?.[1]);
      this.core.receipts.refuse(refusal, blocked);
      this.core.turns.fail(refusal.message);
    });
  }
}
