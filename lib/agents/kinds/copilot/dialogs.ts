import { Refusal } from '../../../errors/refusal';
import { StepQueue } from '../../../lifetime/step-queue';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import type { Settlement } from '../../adapter';
import type { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { comesTrue, pause } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import type { DialogKey } from '../../driver/key-answers';
import { planRequest, type RequestContent, unexplainedRequest } from '../../driver/request-text';
import { CLOSED_BY_CLI, GRANTED_BY_NSQ, type Pending, REFUSED_IN_PANE } from '../../driver/requests';
import { anyFields } from '../../transcript/lenient';
import { DRAWS_WITHIN_MS, keysFor, keysUncertain, LISTENS_AFTER_MS, pressInTurn } from './dialog-keys';
import type { Event } from './events';
import { type FieldState, readForm } from './form';
import { describePrompt } from './permission';

const PRESUMPTIONS_END_WITHIN_MS = 1200;

export interface Dialog {
  /** Of the permission request, or of the tool call that asks. */
  id: string | undefined;
  /** The subagent that asks. */
  agent: string | undefined;
  fields: FieldState[];
  takesReason: boolean;
}

/** Opens and closes requests as the record tells, and answers them. Of several, Copilot shows the oldest. */
export class Dialogs {
  /** A rule or a hook may yet settle these. A notification says that they are shown. */
  private announced: { content: RequestContent; dialog: Dialog }[] = [];
  private readonly grants = new StepQueue();

  constructor(
    private readonly core: DriverCore<Dialog>,
    private readonly keysPressed: () => void,
  ) {
    const isTakenOver = keepFields(core.port, 'copilot-dialogs', this, () => ({ announced: this.announced }));
    // The last host may have been about to grant one.
    if (isTakenOver) new Timer(core.port.scope).set(PRESUMPTIONS_END_WITHIN_MS, () => void this.grantOpen());
  }

  /** What the user has typed while a dialog is open. In a form, any key may move what nsq's keys would start from. */
  take(input: UserInput): void {
    const shown = this.core.requests.all[0]?.request;
    if (shown?.kind === 'question' && input.type !== 'click') this.core.typingIn = shown.id;
  }

  follow({ type, agentId: agent, data }: Event): void {
    const { requests } = this.core;
    if (type === 'permission.requested' && data.promptRequest && !data.resolvedByHook) {
      const dialog = { id: data.requestId, agent, fields: [], takesReason: data.promptRequest.kind !== 'path' };
      this.announced.push({ content: describePrompt(data.promptRequest), dialog });
    } else if (type === 'permission.completed') this.settled(data.requestId, outcomeOf(data.result?.kind));
    else if (type === 'tool.execution_start') this.toolBegan(data, agent);
    else if (type === 'tool.execution_complete') this.settled(data.toolCallId, data.success ? null : 'refused');
    else if (type === 'hook.start' && data.hookType === 'notification') this.notified(data.input?.notificationType);
    else if (type === 'assistant.turn_start') {
      requests.closeAll(({ lingers, handle }) => Boolean(lingers) || handle.id === undefined);
    }
    // With no hook to say so, a dialog is taken to be shown.
    if (this.core.hasNoHooks) this.show(() => true);
  }

  /** The turn is over. A subagent in the background may still ask. */
  closeOwn(settlement: Settlement, isAtWork: (agent: string) => boolean): void {
    const isGone = ({ agent }: Dialog): boolean => agent === undefined || !isAtWork(agent);
    this.announced = this.announced.filter(({ dialog }) => !isGone(dialog));
    this.core.requests.closeAll(({ handle, lingers }) => Boolean(lingers) || isGone(handle), settlement);
  }

  async answer(request: Request, answer: Answer, settlement: Settlement): Promise<void> {
    const { port, requests } = this.core;
    const entry = requests.all.find((each) => each.request.id === request.id);
    if (!entry) return void requests.claim(request, settlement);
    if (answer.type === 'no' && answer.feedback && !entry.handle.takesReason)
      throw new Refusal(
        'reason-not-taken',
        'This dialog has no place for a reason, so nothing was sent. Answer a plain no.',
      );
    const isOpen = (): boolean => requests.all.includes(entry) && !entry.lingers && !port.scope.closed;
    const keysNow = (): DialogKey[] | null =>
      this.isShown(entry) ? keysFor(port, request, entry.handle.fields, answer) : null;
    if (!this.mayBeShown(entry) || this.core.typingIn === request.id) throw keysUncertain();
    await comesTrue(() => !isOpen() || keysNow() !== null, DRAWS_WITHIN_MS);
    await pause(LISTENS_AFTER_MS);
    const keys = keysNow();
    if (isOpen() && !keys) throw keysUncertain();
    requests.claim(request, settlement);
    // If these keys do not close a form, nobody knows where they have left it.
    if (request.kind === 'question') this.core.typingIn = request.id;
    await pressInTurn(port, keys ?? [], isOpen);
    this.keysPressed();
    await requests.confirmed(entry);
  }

  /** By keys, since a hook's yes would override the user's deny rules. One that cannot be granted is shown. */
  async grantOpen(): Promise<void> {
    const { port, requests } = this.core;
    await this.grants.run(async () => {
      for (const entry of requests.all) {
        const { request } = entry;
        if (entry.answered || request.kind !== 'permission' || !requests.all.includes(entry)) continue;
        if (port.grantsPermissions())
          await this.answer(request, { type: 'yes' }, GRANTED_BY_NSQ).catch(() => undefined);
        if (requests.all.includes(entry)) emit(port, { type: 'answer-unconfirmed', id: request.id });
      }
    });
  }

  private isShown(entry: Pending<Dialog>): boolean {
    return this.core.requests.all.find(({ lingers }) => !lingers) === entry;
  }

  /** Now, or as soon as the answers that are under way have been taken. Dialogs of two kinds have no known order. */
  private mayBeShown(entry: Pending<Dialog>): boolean {
    const unanswered = this.core.requests.all.filter((other) => other === entry || !other.answered);
    return unanswered[0] === entry && unanswered.every(({ request }) => request.kind === entry.request.kind);
  }

  private toolBegan({ toolName, toolCallId: id, arguments: given }: Event['data'], agent: string | undefined): void {
    if (toolName === 'exit_plan_mode') {
      const { summary } = anyFields.parse(given);
      const content = planRequest(typeof summary === 'string' ? summary : '', 'leave plan mode and implement it');
      this.core.requests.open(content, { id, agent, fields: [], takesReason: true });
    } else if (toolName === 'ask_user') {
      const { content = unexplainedRequest('Copilot asks a question'), fields = [] } = readForm(given) ?? {};
      this.announced.push({ content, dialog: { id, agent, fields, takesReason: false } });
    }
  }

  private notified(type: string | undefined): void {
    if (type === 'permission_prompt') this.show((kind) => kind === 'permission');
    if (type !== 'elicitation_dialog' || this.show((kind) => kind === 'question')) return;
    const dialog = { id: undefined, agent: undefined, fields: [], takesReason: false };
    this.core.requests.open(unexplainedRequest('A tool server asks a question'), dialog);
  }

  /** False if none of that kind was announced. */
  private show(fits: (kind: Request['kind']) => boolean): boolean {
    const { port, requests } = this.core;
    const shown = this.announced.filter(({ content }) => fits(content.kind));
    this.announced = this.announced.filter((each) => !shown.includes(each));
    for (const { content, dialog } of shown) {
      const { id, kind } = requests.open(content, dialog).request;
      if (kind !== 'permission' || !port.grantsPermissions()) continue;
      emit(port, { type: 'answer-presumed', id });
      void this.grantOpen();
    }
    return shown.length > 0;
  }

  private settled(id: string | undefined, outcome: Settlement['outcome'] | null): void {
    const { requests } = this.core;
    this.announced = this.announced.filter(({ dialog }) => dialog.id !== id);
    const entry = requests.find((dialog) => dialog.id === id);
    if (entry && outcome === REFUSED_IN_PANE.outcome) requests.refused(entry);
    else if (outcome === 'closed') requests.close(entry, CLOSED_BY_CLI);
    else requests.close(entry, outcome === null ? undefined : { outcome, by: 'pane' });
  }
}

function outcomeOf(result = ''): Settlement['outcome'] {
  if (result.startsWith('approved')) return result === 'approved' ? 'granted' : 'always granted';
  return result === 'cancelled' || result === 'denied-interactively-by-user' ? 'refused' : 'closed';
}
