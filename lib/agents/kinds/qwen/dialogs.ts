import { Timer } from '../../../lifetime/timer';
import type { DriverCore } from '../../driver/core';
import { keepFields } from '../../driver/kept';
import type { Report } from '../../driver/reports';
import { CLOSED_BY_CLI, GRANTED_BY_NSQ, type Pending, REFUSED_IN_PANE } from '../../driver/requests';
import { type Call, type Hook, timeOf } from './hooks';
import { callKey, describe, GRANT } from './permission';

// More than one message of the model can call at once.
const REMEMBERED_CALLS = 200;
// On a loaded machine. No prompt is typed meanwhile, since its Enter would approve.
const DIALOG_FOLLOWS_WITHIN_MS = 5000;
// A hook or the side channel says more about a dialog within this of its title.
const EXPLAINED_WITHIN_MS = 1500;
const UNEXPLAINED: Report = { state: 'blocked', id: '', kind: 'permission', app: null, text: null };

export interface Asking {
  key: string;
  /** Set for a subagent. */
  agent: string | undefined;
  /** Its id in the side channel, once that has told of it. */
  id?: string;
}

/**
 * Follows Qwen Code's dialogs. A PermissionRequest hook only announces one: a hook of the user's may answer in its place, and a
 * subagent in the background is refused unasked. A Notification or the side channel then tells that it has opened.
 */
export class Dialogs {
  private announced: Hook[] = [];
  /** The ids of calls that are past their dialog. The side channel may tell of one after the hooks have. */
  private decided: string[] = [];
  private readonly unexplained: Timer;

  constructor(private readonly core: DriverCore<Asking>) {
    this.unexplained = new Timer(core.port.scope);
    keepFields(core.port, 'qwen-dialogs', this, () => ({ announced: this.announced, decided: this.decided }));
  }

  /** Returns the reply. Qwen Code shows no dialog while the hook waits, so that is never held. */
  announce(hook: Hook): object {
    const { port, requests, box } = this.core;
    const content = describe(hook);
    // A few tools ask whatever the reply says.
    this.announced = [...this.announced, hook].slice(-REMEMBERED_CALLS);
    if (content.kind === 'permission' && port.grantsPermissions()) {
      requests.passed(content, GRANTED_BY_NSQ);
      return GRANT;
    }
    box.pause(DIALOG_FOLLOWS_WITHIN_MS);
    return {};
  }

  notified(notification: Hook): void {
    const fits = (hook: Hook): boolean =>
      hook.agent_id === notification.agent_id && !(timeOf(hook) > timeOf(notification));
    const hook = this.announced.findLast(fits);
    if (hook) this.open(hook, { key: callKey(hook), agent: hook.agent_id });
  }

  identified(id: string, call: Call): void {
    if (this.decided.includes(call.tool_call_id ?? '')) return;
    const key = callKey(call);
    const known = this.core.requests.find((asking) => asking.key === key && !asking.agent && !asking.id);
    if (known) known.handle.id = id;
    else this.open(call, { key, agent: undefined, id });
  }

  answered(id: string, isAllowed: boolean): void {
    const { requests } = this.core;
    const entry = requests.find((asking) => asking.id === id);
    if (!entry) return;
    if (isAllowed) return requests.close(entry);
    // It would hide the next dialog.
    if (requests.all.length > 1) requests.close(entry, REFUSED_IN_PANE);
    else requests.refused(entry);
  }

  /** The call runs, or never will. Returns its request, if that is still open. */
  decide(call: Call, agent: string | undefined): Pending<Asking> | undefined {
    const id = call.tool_call_id;
    if (id !== undefined && this.decided.includes(id)) return undefined;
    if (id !== undefined) this.decided = [...this.decided, id].slice(-REMEMBERED_CALLS);
    const key = callKey(call);
    this.withdraw({ key, agent });
    return this.core.requests.find((asking) => asking.key === key && asking.agent === agent);
  }

  /** That subagent, or the main agent, has stopped. */
  closeAllOf(agent: string | undefined): void {
    this.announced = this.announced.filter((hook) => hook.agent_id !== agent);
    this.core.requests.closeAll(({ handle }) => handle.agent === agent, CLOSED_BY_CLI);
  }

  /** Whether its title says that a dialog is open. */
  titled(isAsking: boolean): void {
    const { requests } = this.core;
    this.unexplained.cancel();
    if (!isAsking) requests.showReported(undefined);
    else if (!requests.dialogOpen) this.unexplained.set(EXPLAINED_WITHIN_MS, () => requests.showReported(UNEXPLAINED));
  }

  private open(call: Call, asking: Asking): void {
    const content = describe(call);
    this.unexplained.cancel();
    // The dialog of a subagent does not say what its "always" would save.
    this.core.requests.open(asking.agent ? { ...content, alwaysEffect: null } : content, asking);
    this.withdraw(asking);
  }

  private withdraw({ key, agent }: Asking): void {
    const hook = this.announced.find((each) => each.agent_id === agent && callKey(each) === key);
    this.announced = this.announced.filter((other) => other !== hook);
    if (hook && this.announced.length === 0) this.core.box.resume();
  }
}
