import { Timer } from '../../lifetime/timer';
import type { UserInput } from '../../protocol/keys';
import type { Answer, Request } from '../../status/types';
import { CliDriver } from '../cli-driver';
import { emit } from '../emit';
import { JsonTail } from '../json-lines';
import type { Report } from '../reports';
import { CLOSED_BY_CLI, REFUSED_IN_PANE } from '../requests';
import { Dialogs, type HeldHook } from './dialogs';
import { Hook } from './hooks';
import { callKey, filesWritten } from './permission';
import { type Trace, tracesOf } from './transcript';

// Its spinner moves many times a second for as long as a turn runs.
const STILL_SCREEN_MS = 1000;
// The end of a subagent starts a turn that takes in its result.
const SUBAGENT_RESULT_WITHIN_MS = 3000;

export class ClaudeDriver extends CliDriver<HeldHook> {
  protected readonly lastWords = {
    lostConversation: /No conversation found with session ID/,
    rejectedFlags: /unknown option '--plugin-dir/,
  };
  private readonly dialogs = new Dialogs(this.port, this.requests);
  private readonly transcript = new JsonTail(this.port.scope, (line) => {
    for (const trace of tracesOf(line)) this.trace(trace);
  });
  private readonly stillness = new Timer(this.port.scope);
  private readonly subagentResult = new Timer(this.port.scope);
  private subagents = new Set<string | undefined>();
  private promptId: string | undefined;
  /** The prompt that Escape would put back in the input box, until the model has begun to answer it. */
  private unanswered: string | null = null;
  private queuedPrompts = 0;

  hook(payload: unknown, gone: AbortSignal): Promise<object> | object {
    const hook = Hook.safeParse(payload).data;
    if (!hook) return {};
    this.notices.hookHeard();
    this.stillness.cancel();
    if (hook.agent_id === undefined) this.followSession(hook);
    if (hook.hook_event_name === 'PermissionRequest') return this.dialogs.open(hook, gone);
    this.take(hook);
    return {};
  }

  answer(request: Request, answer: Answer): void {
    const endsTurn = answer.type === 'no' && !answer.feedback;
    if (endsTurn && this.requests.byId(request.id)?.handle.hook.agent_id === undefined) this.turns.interrupt();
    this.dialogs.answer(request, answer);
  }

  grantOpen(): void {
    this.dialogs.grantOpen();
  }

  override input(input: UserInput): void {
    const interrupts = input.type === 'key' && (input.key === 'Escape' || input.key === 'C-c');
    if (interrupts && !this.hasReports && this.turns.running) this.awaitStillness();
    super.input(input);
  }

  output(): void {
    if (this.stillness.pending) this.awaitStillness();
  }

  protected answersWith(key: string, { kind, questions }: Request): boolean {
    const [question, ...more] = questions;
    if (question?.multiple || more.length > 0) return false;
    const choices = kind === 'permission' ? 4 : (question?.options.length ?? 2);
    return key === 'Enter' || (Number(key) >= 1 && Number(key) <= choices);
  }

  protected override unblocked({ state }: Report): void {
    const [shown] = this.requests.all;
    if (state !== 'working') this.dialogs.closeAllOf(undefined, REFUSED_IN_PANE);
    else if (shown) this.dialogs.close(shown);
  }

  /** An interrupt before the first token leaves no trace, other than a report and a screen that stands still. */
  private awaitStillness(): void {
    this.stillness.set(STILL_SCREEN_MS, () => {
      if (!this.requests.dialogOpen) this.turns.interrupt();
    });
  }

  private followSession({
    hook_event_name: event,
    source,
    session_id: id,
    transcript_path: path,
    prompt_id,
  }: Hook): void {
    // A conversation can be resumed only once it has a prompt.
    if (!id || (event === 'SessionStart' && source === 'startup')) return;
    // On a resume from another folder, the path in SessionStart is wrong.
    const transcript = event === 'SessionStart' && source !== 'compact' ? null : (path ?? null);
    this.follow(id, transcript);
    if (transcript) this.transcript.follow(transcript);
    if (event !== 'UserPromptSubmit') this.promptId = prompt_id ?? this.promptId;
  }

  private take(hook: Hook): void {
    switch (hook.hook_event_name) {
      case 'SessionStart':
        return this.turns.ready();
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
        return this.turns.fail(hook.last_assistant_message ?? hook.error ?? null);
      default:
    }
  }

  private prompted({ prompt_id: id, prompt }: Hook): void {
    if (id !== undefined && id === this.promptId && this.turns.running) {
      this.queuedPrompts++;
      return this.turns.queue();
    }
    this.promptId = id;
    this.unanswered = prompt ?? null;
    this.queuedPrompts = 0;
    this.turns.start();
    this.turns.ready();
  }

  private toolEnded(hook: Hook): void {
    const id = hook.tool_use_id ?? '';
    this.dialogs.callMade(id, callKey(hook.tool_name, hook.tool_input));
    this.dialogs.callDecided(id, hook.agent_id);
    const files = filesWritten(hook);
    if (files) this.port.wrote(files);
  }

  private stopped({ last_assistant_message: message, background_tasks: tasks }: Hook): void {
    this.turns.say(message);
    this.dialogs.closeAllOf(undefined, CLOSED_BY_CLI);
    // A shell in the background may be a server that never ends, so only subagents count as work.
    const running = tasks.filter(({ type, status }) => type === 'subagent' && status === 'running');
    this.subagents = new Set(running.map(({ id }) => id));
    this.countSubagents();
    this.turns.endSoon();
  }

  private subagentEnded(agent: string | undefined): void {
    if (agent !== undefined) this.dialogs.closeAllOf(agent, CLOSED_BY_CLI);
    if (this.subagents.delete(agent)) this.subagentResult.set(SUBAGENT_RESULT_WITHIN_MS, () => this.countSubagents());
  }

  private countSubagents(): void {
    this.subagentResult.cancel();
    emit(this.port, { type: 'background-changed', tasks: this.subagents.size });
  }

  private trace(trace: Trace): void {
    switch (trace.type) {
      case 'call-made':
        return this.dialogs.callMade(trace.id, trace.key);
      case 'call-started':
        return this.dialogs.callDecided(trace.id, undefined);
      case 'call-refused':
        return this.dialogs.callDecided(trace.id, undefined, REFUSED_IN_PANE);
      case 'streamed':
        this.unanswered = null;
        return;
      case 'interrupted':
        if (trace.promptId !== this.promptId) return;
        this.turns.interrupt();
        return this.dialogs.closeAllOf(undefined, REFUSED_IN_PANE);
      case 'queued-prompt-started':
        if (this.queuedPrompts > 0) this.turns.start();
        this.queuedPrompts = 0;
        return;
      case 'queued-prompt-left':
        if (this.queuedPrompts > 0 && --this.queuedPrompts === 0) this.turns.stopExpecting();
    }
  }
}
