import type { Answer } from '../../../status/types';
import type { DriverPort, Settlement } from '../../adapter';
import { keepFields } from '../../driver/kept';
import { GRANTED_BY_NSQ, type Pending, type Requests } from '../../driver/requests';
import type { Hook } from './hooks';
import { callKey, describe, replyFor } from './permission';

// More than one message of the model can call at once.
const REMEMBERED_CALLS = 200;

/** The PermissionRequest hook of a dialog. */
export interface Asking {
  hook: Hook;
  key: string;
  /** False where the hook could not be held. */
  isHeld: boolean;
  /** The answer that nsq has given. A hook that a change of host has cut off gets it when it comes again. */
  reply?: object;
  /** By the answer that nsq has given. */
  turnGoesOn?: boolean;
}

/** Claude Code's dialogs. The hook of each is held for as long as it is open, and its reply is the answer. */
export class Dialogs {
  /** The key of each tool call by its id, or null once the call has been accounted for. */
  private readonly calls = new Map<string, string | null>();
  /** What replies to each hook that this host holds. */
  private readonly held = new Map<Asking, (body: object) => void>();

  constructor(
    private readonly port: DriverPort,
    private readonly requests: Requests<Asking>,
  ) {
    port.scope.defer(requests.closed.listen(({ handle }) => this.release(handle, {})));
    keepFields(port, 'calls', this, () => ({ calls: this.calls }));
  }

  open(hook: Hook, gone: AbortSignal, isRepeated: boolean): Promise<object> | object {
    const content = describe(hook);
    const key = callKey(hook.tool_name, hook.tool_input);
    const cutOff = this.requests.find((asking) => asking.isHeld && asking.key === key && !this.held.has(asking));
    if (cutOff && isRepeated) return cutOff.handle.reply ?? this.hold(cutOff, gone);
    if (content.kind === 'permission' && this.port.grantsPermissions()) {
      this.requests.passed(content, GRANTED_BY_NSQ);
      return replyFor({ type: 'yes' }, hook, content);
    }
    // The dialog of a subagent does not open until its hook has replied.
    if (hook.agent_id !== undefined) {
      const answerable = content.kind === 'permission';
      this.requests.open({ ...content, answerable, alwaysEffect: null }, { hook, key, isHeld: false });
      return {};
    }
    return this.hold(this.requests.open(content, { hook, key, isHeld: true }), gone);
  }

  /** Answers through the held hook. A report, a hook or the transcript then closes the request. */
  async reply(entry: Pending<Asking>, answer: Answer): Promise<void> {
    entry.handle.turnGoesOn = answer.type !== 'no' || Boolean(answer.feedback);
    entry.handle.reply = replyFor(answer, entry.handle.hook, entry.request);
    this.port.save();
    this.release(entry.handle, entry.handle.reply);
    await this.requests.confirmed(entry);
  }

  callRefused(id: string): void {
    const entry = this.callDecided(id, undefined);
    if (entry?.handle.turnGoesOn) this.requests.close(entry);
    else if (entry) this.requests.refused(entry);
  }

  /** Closes those of the main agent, or of that subagent. */
  closeAllOf(agent: string | undefined, settlement: Settlement): void {
    this.requests.closeAll(({ handle }) => handle.hook.agent_id === agent, settlement);
  }

  callMade(id: string, key: string): void {
    if (!this.calls.has(id)) this.remember(id, key);
  }

  /** The request of that call, once only: both a hook and the transcript tell of it, and the same call may follow. */
  callDecided(id: string, agent: string | undefined): Pending<Asking> | undefined {
    const key = this.calls.get(id);
    this.remember(id, null);
    return this.requests.find((asking) => asking.key === key && asking.hook.agent_id === agent);
  }

  private hold(entry: Pending<Asking>, gone: AbortSignal): Promise<object> {
    gone.addEventListener('abort', () => this.requests.refused(entry));
    return new Promise((reply) => this.held.set(entry.handle, reply));
  }

  private release(asking: Asking, body: object): void {
    this.held.get(asking)?.(body);
    this.held.delete(asking);
  }

  private remember(id: string, key: string | null): void {
    this.calls.set(id, key);
    const [oldest] = this.calls.keys();
    if (oldest !== undefined && this.calls.size > REMEMBERED_CALLS) this.calls.delete(oldest);
  }
}
