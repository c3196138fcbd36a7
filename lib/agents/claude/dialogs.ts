import type { Answer, Request } from '../../status/types';
import type { DriverPort, Settlement } from '../adapter';
import {
  acceptedInPane,
  GRANTED_BY_NSQ,
  type Pending,
  REFUSED_IN_PANE,
  type Requests,
  settlementOf,
} from '../requests';
import type { Hook } from './hooks';
import { callKey, describe, replyFor } from './permission';

// More than one message of the model can call at once.
const REMEMBERED_CALLS = 200;

/** A PermissionRequest hook that waits for its reply. */
export interface HeldHook {
  hook: Hook;
  key: string;
  reply(body: object): void;
}

/** Claude Code's dialogs. The hook of each is held for as long as it is open, and its reply is the answer. */
export class Dialogs {
  /** The key of each tool call by its id, or null once the call has been accounted for. */
  private readonly calls = new Map<string, string | null>();

  constructor(
    private readonly port: DriverPort,
    private readonly requests: Requests<HeldHook>,
  ) {}

  open(hook: Hook, gone: AbortSignal): Promise<object> | object {
    const content = describe(hook);
    if (content.kind === 'permission' && this.port.grantsPermissions()) {
      this.requests.passed(content, GRANTED_BY_NSQ);
      return replyFor({ type: 'yes' }, hook, content);
    }
    return new Promise((reply) => {
      const entry = this.requests.open(content, { hook, key: callKey(hook.tool_name, hook.tool_input), reply });
      gone.addEventListener('abort', () => this.close(entry, REFUSED_IN_PANE));
    });
  }

  answer(request: Request, answer: Answer, settlement = settlementOf(answer)): void {
    const entry = this.requests.byId(request.id);
    entry?.handle.reply(replyFor(answer, entry.handle.hook, request));
    this.requests.close(entry, settlement);
  }

  grantOpen(): void {
    for (const { request } of this.requests.all.toReversed()) {
      if (request.kind === 'permission') this.answer(request, { type: 'yes' }, GRANTED_BY_NSQ);
    }
  }

  close(entry: Pending<HeldHook>, settlement = acceptedInPane(entry.request)): void {
    entry.handle.reply({});
    this.requests.close(entry, settlement);
  }

  /** Closes those of the main agent, or of that subagent. */
  closeAllOf(agent: string | undefined, settlement: Settlement): void {
    for (const entry of this.requests.all.toReversed()) {
      if (entry.handle.hook.agent_id === agent) this.close(entry, settlement);
    }
  }

  callMade(id: string, key: string): void {
    if (!this.calls.has(id)) this.remember(id, key);
  }

  /** A call closes one request at most, though both a hook and the transcript tell of it. */
  callDecided(id: string, agent: string | undefined, settlement?: Settlement): void {
    const key = this.calls.get(id);
    this.remember(id, null);
    const entry = this.requests.find((held) => held.key === key && held.hook.agent_id === agent);
    if (entry) this.close(entry, settlement);
  }

  private remember(id: string, key: string | null): void {
    this.calls.set(id, key);
    const [oldest] = this.calls.keys();
    if (oldest !== undefined && this.calls.size > REMEMBERED_CALLS) this.calls.delete(oldest);
  }
}
