import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../../errors/refusal';
import type { UserInput } from '../../protocol/keys';
import type { Answer, Request } from '../../status/types';
import type { Settlement } from '../adapter';
import { CliDriver, pasted } from '../cli-driver';
import { emit } from '../emit';
import { JsonTail } from '../json-lines';
import type { Report } from '../reports';
import { planRequest } from '../request-text';
import {
  acceptedInPane,
  CLOSED_BY_CLI,
  GRANTED_BY_NSQ,
  type Pending,
  REFUSED_IN_PANE,
  settlementOf,
} from '../requests';
import { Hook, QUESTION_TOOL } from './hooks';
import { callKey, describe, filesWritten, GRANT, keysFor } from './permission';
import { type Trace, traceOf } from './rollout';

// Codex holds a dialog back until a second after the last typing, and a key before that lands in the input box.
const DIALOG_HELD_BACK_MS = 1300;
const PLAN = 'plan';

/** The handle of a request is its `callKey`. */
export class CodexDriver extends CliDriver<string> {
  protected readonly lastWords = {
    lostConversation: /No saved session found/,
    rejectedFlags: /unknown configuration field\W+hooks|unexpected argument '(?:-c|--no-daemon)'/,
  };
  private readonly rollout = new JsonTail(this.port.scope, (line) => this.trace(traceOf(line)));
  private readonly subagents = new Set<string | undefined>();
  private readonly sideConversations = new Set<string | undefined>();
  /** Hooks of dialogs that may never open: another hook may answer first, and a question needs plan mode. */
  private announced: Hook[] = [];
  private turn: string | undefined;
  private plan: string | null = null;
  private reviewsItself = false;
  private lastTyping = 0;
  /** How the shown request was answered, until Codex confirms it. */
  private answered: Settlement | null = null;

  hook(payload: unknown): object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return {};
    this.notices.hookHeard();
    this.followSession(hook);
    if (hook.hook_event_name === 'PermissionRequest' && this.port.grantsPermissions()) {
      this.requests.passed(describe(hook), GRANTED_BY_NSQ);
      return GRANT;
    }
    this.take(hook);
    return {};
  }

  override input(input: UserInput): void {
    const heldBack = Date.now() - this.lastTyping < 1000;
    const types = input.type === 'paste' || (input.type === 'key' && input.text !== null);
    if (types && (heldBack || !this.requests.dialogOpen)) {
      this.lastTyping = Date.now();
      return this.draft.take(input);
    }
    const [shown] = this.requests.all;
    if (shown && input.type === 'key' && this.refusesWith(input.key, shown.request))
      return this.settle(shown, REFUSED_IN_PANE);
    super.input(input);
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    while (Date.now() < this.lastTyping + DIALOG_HELD_BACK_MS) await delay(DIALOG_HELD_BACK_MS / 10);
    const entry = this.requests.byId(request.id);
    if (!entry) throw new Refusal('That request has closed, so nothing was sent.');
    if (this.requests.all[0] !== entry)
      throw new Refusal('Codex shows its requests one at a time. Answer the oldest first.');
    for (const key of keysFor(request, answer)) {
      if (typeof key === 'string') this.port.press(key);
      else this.port.write(pasted(key.paste));
    }
    this.settle(entry, settlement);
    await this.requests.confirmed(entry);
    if (answer.type === 'no' && answer.feedback) await this.submit(answer.feedback, false);
  }

  async grantOpen(): Promise<void> {
    for (const { request } of this.requests.all) {
      if (request.kind !== 'permission' || !request.answerable) return;
      await this.answer(request, { type: 'yes' }, GRANTED_BY_NSQ);
    }
  }

  protected answersWith(key: string, { kind, questions }: Request): boolean {
    if (kind === 'permission') return ['y', 'p', 'a', '1', '2', 'Enter'].includes(key);
    const choices = questions[0]?.options.length ?? 2;
    return questions.length <= 1 && (key === 'Enter' || (Number(key) >= 1 && Number(key) <= choices));
  }

  protected override answeredByKey(entry: Pending<string>): void {
    this.settle(entry, acceptedInPane(entry.request));
    if (this.requests.byId(entry.request.id)) super.answeredByKey(entry);
  }

  protected override blocked(): void {
    for (const hook of this.announced.splice(0)) this.requests.open(describe(hook), callKey(hook));
    super.blocked();
  }

  protected override unblocked(): void {
    // The Interrupt hook follows a refusal, and `working` would flash before it.
    if (this.answered?.outcome === 'refused' && this.turns.running) this.turns.interrupt();
    this.closeShown();
  }

  protected override ownReport(report: Report): void {
    if (report.state === 'error') this.rollout.read();
    super.ownReport(report);
  }

  private refusesWith(key: string, { kind }: Request): boolean {
    return (
      key === 'Escape' ||
      key === 'C-c' ||
      (kind !== 'question' && key === '3') ||
      (kind === 'permission' && key === 'n')
    );
  }

  /** Keys that answer the request have been sent. Only a report, or the hook of an interrupt, can confirm that. */
  private settle(entry: Pending<string>, settlement: Settlement): void {
    const refused = settlement.outcome === 'refused';
    this.answered = settlement;
    if (entry.handle === PLAN) {
      if (refused) this.turns.dismiss();
      else this.turns.queue();
    } else if (refused || (this.hasReports && this.requests.all.length === 1)) return;
    this.close(entry);
  }

  private close(entry: Pending<string> | undefined): void {
    if (!entry) return;
    this.requests.close(entry, this.answered ?? acceptedInPane(entry.request));
    this.answered = null;
  }

  private closeShown(): void {
    for (const entry of this.requests.all.toReversed()) if (entry.handle !== PLAN) this.close(entry);
  }

  private followSession({
    hook_event_name: event,
    source,
    session_id: id,
    transcript_path: path,
    agent_id,
  }: Hook): void {
    // `/side` forks the conversation, and keeps no record of the fork.
    if (event === 'SessionStart' && source === 'fork' && !path) this.sideConversations.add(id);
    if (!id || agent_id !== undefined || this.sideConversations.has(id)) return;
    this.follow(id, path ?? null);
    if (path) this.rollout.follow(path);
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
      case 'SubagentStop':
        if (hook.hook_event_name === 'SubagentStart') this.subagents.add(hook.agent_id);
        else this.subagents.delete(hook.agent_id);
        return emit(this.port, { type: 'background-changed', tasks: this.subagents.size });
      case 'Stop':
        return this.stopped(hook);
      case 'Interrupt':
        if (hook.turn_id !== this.turn) return;
        this.announced = [];
        this.turns.interrupt();
        this.answered ??= REFUSED_IN_PANE;
        this.closeShown();
        this.answered = null;
        return;
      case 'SessionStart':
    }
  }

  private prompted(hook: Hook): void {
    this.turn = hook.turn_id;
    this.plan = null;
    this.turns.start();
    this.turns.ready();
    this.close(this.requests.find((key) => key === PLAN));
  }

  private announce(hook: Hook): void {
    this.rollout.read();
    const asks = hook.hook_event_name === 'PreToolUse';
    if (asks ? hook.tool_name !== QUESTION_TOOL : this.reviewsItself) return;
    if (this.hasReports && !this.board.blocked) this.announced.push(hook);
    else this.requests.open(describe(hook), callKey(hook));
  }

  private toolEnded(hook: Hook): void {
    const key = callKey(hook);
    this.announced = this.announced.filter((other) => callKey(other) !== key);
    this.close(this.requests.find((other) => other === key));
    const files = filesWritten(hook);
    if (files) this.port.wrote(files);
  }

  private stopped({ last_assistant_message: message }: Hook): void {
    this.rollout.read();
    this.announced = this.announced.filter(({ agent_id }) => agent_id !== undefined);
    this.turns.say(message ?? this.plan);
    if (this.subagents.size === 0) this.requests.closeAll(CLOSED_BY_CLI);
    if (this.plan !== null) this.requests.open(planRequest(this.plan, 'leave plan mode and implement it'), PLAN);
    this.turns.endSoon();
  }

  private trace(trace: Trace | null): void {
    if (trace?.type === 'reviewer') this.reviewsItself = trace.automatic;
    else if (trace?.type === 'plan') this.plan = trace.text;
    else if (trace?.type === 'failed' && trace.turn === this.turn) this.turns.fail(trace.error);
  }
}
