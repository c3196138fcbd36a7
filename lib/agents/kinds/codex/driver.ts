import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import { plainLine } from '../../../text/plain';
import type { DriverPort, DriverSpec } from '../../adapter';
import { CliDriver } from '../../driver/cli-driver';
import { ReportedFolder } from '../../driver/folder';
import { keepFields } from '../../driver/kept';
import type { Chord, KeyBindings } from '../../driver/key-bindings';
import { blockedByHook, isCommand, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import { StepQueue } from '../../../lifetime/step-queue';
import { replyWithNote } from '../../driver/note';
import { FileLane } from '../../files/file-lane';
import type { Entry } from '../../transcript/history';
import { JsonTail } from '../../transcript/json-tail';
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

const isNoPlan = ({ handle }: Pending<string>): boolean => handle !== PLAN;
const isFork = ({ hook_event_name: event, source }: Hook): boolean => event === 'SessionStart' && source === 'fork';

/** The handle of a request is its `callKey`. */
export class CodexDriver extends CliDriver<string> {
  protected readonly lastWords = {
    lostConversation: /No saved session found/,
    rejectedFlags: /unknown configuration field\W+hooks|unexpected argument '(?:-c|--no-daemon)'/,
  };
  private readonly files = new FileLane();
  private readonly rollout = new JsonTail({
    scope: this.port.scope,
    files: this.files,
    isBusy: () => this.busy,
    onLine: (line) => this.takeFromRollout(rolloutEventOf(line)),
  }).keptAs('rollout', this.port);
  // What a hook or an error report means depends on the rollout, and reading that takes a moment:
  //
  //   Stop, done    Stop waits for the line with the plan, and "done" must not overtake it
  //   error, idle   "error" waits for the line with the reason, and "idle" must not overtake it
  //
  // So hooks and reports are taken in the order in which they came.
  private readonly arrivals = new StepQueue();
  private readonly subagents = new Subagents(this.port, this.files);
  private readonly folder = new ReportedFolder(this.port, this.spec.cwd);
  private readonly blockShown = new Timer(this.port.scope);
  private readonly commandAgain = new Timer(this.port.scope);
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

  constructor(port: DriverPort, spec: DriverSpec) {
    super(port, spec);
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

  hook(payload: unknown): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return {};
    this.hookHeard();
    this.expectLines();
    return this.arrivals.run(() => {
      const needsRollouts = hook.transcript_path !== undefined || this.rollout.following || isFork(hook);
      return needsRollouts ? this.readRollouts(hook).then(() => this.replyTo(hook)) : this.replyTo(hook);
    });
  }

  override report(text: string): void {
    this.expectLines();
    if (parseReport(text)?.state === 'error') void this.arrivals.run(() => this.rollout.read());
    this.waitingReports.push(text);
    void this.arrivals.run(() => super.report(this.waitingReports.shift() ?? text));
  }

  /** Tab sends or queues the draft, unless it completes a word of it. */
  override input(input: UserInput): void {
    const types = input.type === 'paste' || (input.type === 'key' && input.text !== null);
    if (types && this.box.draft.present && performance.now() - this.box.lastTypingMs < HELD_BACK_MS)
      this.box.take(input);
    else if (input.type === 'key' && input.key === 'Tab' && !this.requests.dialogOpen && !this.box.draft.completes)
      this.box.draft.submitted();
    else super.input(input);
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    // Codex has no field for it: a refusal ends the turn, and the feedback is the next prompt.
    const feedback = answer.type === 'no' && answer.feedback;
    if (feedback && this.box.draft.present)
      throw new Refusal(
        'draft-hides-dialog',
        'There is a draft in its input box, where the reason would go. Answer a plain no.',
      );
    const keys =
      answer.type === 'no' && request.kind === 'question'
        ? this.dismissal()
        : keysFor(request, answer, this.approvalKeys, this.box.keys.submit[0]);
    const entry = await this.answerByKeys(request, keys, KEY_DELAYS, settlement);
    if (feedback) this.turns.queue();
    if (answer.type === 'no') this.refused(entry);
    else if (!this.hasReports && entry.handle !== PLAN) this.requests.close(entry);
    await this.requests.confirmed(entry);
    const receipt = feedback ? await this.submit(feedback, false) : undefined;
    if (receipt?.doubt) throw new Refusal('reason-not-taken', `It took the no, but not the reason. ${receipt.doubt}`);
  }

  protected override async readKeys(): Promise<KeyBindings> {
    const keys = await readKeys(this.spec, this.files);
    this.approvalKeys = keys.approval;
    return keys;
  }

  protected readRecord(conversation: string): Promise<Entry[]> {
    return readRollout(this.spec, conversation, null);
  }

  protected override dismissal(): Chord {
    const isQuestion = this.requests.all[0]?.request.kind === 'question';
    return (isQuestion ? this.box.keys.interrupt[0] : undefined) ?? super.dismissal();
  }

  /** Codex tells nothing of a command, nor of a prompt during a turn until the model is free to take that. */
  protected override enter(prompt: string): void {
    this.rollout.expectPrompt(prompt);
    const orMenu = isCommand(prompt);
    if (orMenu || this.port.summary().turnRunning) this.box.whenEmptied({ orMenu }, () => this.judgeBox(prompt));
    if (orMenu) this.submitAgainIfTooSoon(prompt);
    super.enter(prompt);
  }

  /** Codex reports that it is idle while it still starts up. Until then, as in a turn, it leaves most commands in its box. */
  private submitAgainIfTooSoon(command: string): void {
    this.commandAgain.set(COMMAND_AGAIN_MS, () => {
      const { port, box, receipts } = this;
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
    if (command === undefined || !this.port.lineAfterCursor()?.startsWith(command)) return this.receipts.accept();
    this.box.takeOut(prompt);
    const cause = `Codex did not take ${plainLine(command, 60)} as a command, so nothing was sent.`;
    this.receipts.refuse(new Refusal('unknown-command', `${cause} To send it as a prompt, put a word before it.`));
  }

  protected override keyInDialog(key: string, entry: Pending<string>): boolean {
    const meaning = meaningOf(key, entry.request, this.approvalKeys);
    if (meaning === 'refuses') {
      entry.answered = REFUSED_IN_PANE;
      this.refused(entry);
    } else if (meaning === 'accepts') {
      // Nothing tells of a plan that is turned down with Enter, so its turn is expected and may not come.
      if (entry.handle === PLAN) this.turns.queue();
      if (this.hasReports && entry.handle !== PLAN) this.requests.presume(entry);
      else this.requests.close(entry);
    }
    return meaning !== null;
  }

  protected override blocked(): void {
    for (const { hook, atMs } of this.announced.splice(0)) {
      const content = describe(hook);
      const fits = content.kind === this.board.blocked?.kind && performance.now() - atMs < DIALOG_FOLLOWS_WITHIN_MS;
      if (fits) this.requests.open(content, callKey(hook));
    }
    super.blocked();
  }

  protected override unblocked({ state }: Report): void {
    // After a refusal Codex reports that it works, and then that it is idle.
    for (const entry of this.requests.all.filter(isRefused)) this.requests.refused(entry);
    this.requests.closeAll((entry) => isNoPlan(entry) && !(state === 'working' && isRefused(entry)));
  }

  protected override ownReport(report: Report): void {
    super.ownReport(report);
    if (report.state === 'idle') this.requests.closeAll(isRefused);
  }

  /** A report or a hook confirms the refusal of anything but a plan. */
  private refused(entry: Pending<string>): void {
    if (entry.handle !== PLAN) return;
    this.turns.dismiss();
    this.requests.close(entry);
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
    if (conversation !== null) this.follow(conversation, hook.transcript_path ?? null);
    if (conversation !== null) this.folder.note(hook.cwd);
    else if (hook.transcript_path) this.port.metered({ type: 'record', path: hook.transcript_path });
    this.noteMode(hook.permission_mode);
    if (hook.hook_event_name === 'PermissionRequest' && this.port.grantsPermissions()) {
      this.requests.passed(describe(hook), GRANTED_BY_NSQ);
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
        this.turns.interrupt();
        if (!this.hasReports) this.requests.closeAll(isNoPlan, REFUSED_IN_PANE);
        return;
      case 'SessionStart':
    }
  }

  private prompted(hook: Hook): void {
    if (hook.turn_id !== this.turn) {
      // The rollout of a side chat is not followed.
      const isFollowed = this.conversationOf(hook) !== null && this.rollout.following;
      this.unrecorded = isFollowed ? (hook.prompt ?? null) : null;
      this.receipts.notice(isFollowed ? PROMPT_HOOKS_TAKE_MS : 0, hook.prompt);
    }
    this.turn = hook.turn_id;
    this.plan = null;
    this.box.draft.promptTaken();
    this.turns.start(hook.prompt);
    this.turns.requireProofOfEnd();
    this.turns.ready();
    this.requests.close(this.requests.find((key) => key === PLAN));
  }

  private announce(hook: Hook): void {
    const asks = hook.hook_event_name === 'PreToolUse';
    if (asks ? hook.tool_name !== QUESTION_TOOL : this.reviewsItself) return;
    if (this.hasReports && !this.board.blocked) this.announced.push({ hook, atMs: performance.now() });
    else this.requests.open(describe(hook), callKey(hook));
  }

  private toolEnded(hook: Hook): void {
    const key = callKey(hook);
    this.announced = this.announced.filter((other) => callKey(other.hook) !== key);
    this.requests.close(this.requests.find((other) => other === key));
    const files = filesWritten(hook);
    if (files) this.port.wrote(files);
  }

  private stopped({ last_assistant_message: message }: Hook): void {
    this.announced = this.announced.filter(({ hook }) => hook.agent_id !== undefined);
    this.unrecorded = null;
    this.turns.say(message ?? this.plan);
    if (!this.subagents.atWork) this.requests.closeAll(isNoPlan, CLOSED_BY_CLI);
    if (this.plan !== null) this.requests.open(planRequest(this.plan, 'leave plan mode and implement it'), PLAN);
    this.turns.endSoon();
  }

  private takeFromRollout(event: RolloutEvent | null): void {
    this.receipts.recordHeard();
    if (event?.type === 'reviewer') this.reviewsItself = event.automatic;
    else if (event?.type === 'plan') this.plan = event.text;
    else if (event?.type === 'prompt') this.promptRecorded(event.text);
    else if (event?.type === 'ended' && event.turn === this.turn) this.turnEnded(event.error);
  }

  private promptRecorded(text: string): void {
    this.unrecorded = null;
    this.receipts.record(text);
  }

  /** A turn that ends well with its prompt not recorded was blocked by a hook of the user's. */
  private turnEnded(error: string | null): void {
    if (error !== null) return this.turns.fail(error);
    const blocked = this.unrecorded;
    if (blocked === null) return this.turns.endProved();
    this.blockShown.set(DRAWS_WITHIN_MS, () => {
      // An interrupt ends it in the same way.
      if (this.unrecorded !== blocked || !this.turns.running) return;
      const refusal = blockedByHook(REASON_FOR_BLOCK.exec(this.port.screenText())?.[1]);
      this.receipts.refuse(refusal, blocked);
      this.turns.fail(refusal.message);
    });
  }
}
