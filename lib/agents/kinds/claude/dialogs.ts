import type { Answer } from '../../../status/types';
import type { DriverPort, Settlement } from '../../adapter';
import { GRANTED_BY_NSQ, type Pending, type Requests } from '../../driver/requests';
import type { Hook } from './hooks';
import { callKey, describe, replyFor } from './permission';

// More than one message of the model can call at once.
const REMEMBERED_CALLS = 200;

/** The PermissionRequest hook of a dialog. */
export interface Asking {
  hook: Hook;
  key: string;
  /** Null where the hook could not be held. */
  reply: ((body: object) => void) | null;
  /** By the answer that nsq has given. */
  turnGoesOn?: boolean;
}

/** Claude Code's dialogs. The hook of each is held for as long as it is open, and its reply is the answer. */
export class Dialogs {
  /** The key of each tool call by its id, or null once the call has been accounted for. */
  private readonly calls = new Map<string, string | null>();

  constructor(
    private readonly port: DriverPort,
    private readonly requests: Requests<Asking>,
  ) {
    port.scope.defer(requests.closed.listen(({ handle }) => handle.reply?.({})));
  }

  open(hook: Hook, gone: AbortSignal): Promise<object> | object {
    const content = describe(hook);
    const key = callKey(hook.tool_name, hook.tool_input);
    if (content.kind === 'permission' && this.port.grantsPermissions()) {
      this.requests.passed(content, GRANTED_BY_NSQ);
      return replyFor({ type: 'yes' }, hook, content);
    }
    // The dialog of a subagent does not open until its hook has replied.
    if (hook.agent_id !== undefined) {
      const answerable = content.kind === 'permission';
      this.requests.open({ ...content, answerable, alwaysEffect: null }, { hook, key, reply: null });
      return {};
    }
    return new Promise((reply) => {
      const entry = this.requests.open(content, { hook, key, reply });
      gone.addEventListener('abort', () => this.requests.refused(entry));
    });
  }

  /** Answers through the held hook. A report, a hook or the transcript then closes the request. */
  async reply(entry: Pending<Asking>, answer: Answer): Promise<void> {
    entry.handle.turnGoesOn = answer.type !== 'no' || Boolean(answer.feedback);
    entry.handle.reply?.(replyFor(answer, entry.handle.hook, entry.request));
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

  private remember(id: string, key: string | null): void {
    this.calls.set(id, key);
    const [oldest] = this.calls.keys();
    if (oldest !== undefined && this.calls.size > REMEMBERED_CALLS) this.calls.delete(oldest);
  }
}
