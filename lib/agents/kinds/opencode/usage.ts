// What OpenCode's events tell of its spending. It keeps its record in a database, which nsq does not read.
import type { DriverPort } from '../../adapter';
import { causeOfStatus } from '../../metering';
import type { Conversations } from './conversations';
import type { EventData } from './events';

type Billed = Pick<EventData, 'tokens' | 'cost'>;

function resetOf(headers: Record<string, unknown> = {}): string | null {
  const waitMs = Number(headers['retry-after-ms']) || Number(headers['retry-after']) * 1000;
  return new Date(waitMs > 0 ? Date.now() + waitMs : String(headers['retry-after'])).toJSON();
}

function retryText(attempt: number | undefined, reason: string | undefined): string {
  return `retrying${attempt ? ` (attempt ${attempt})` : ''}${reason ? `: ${reason}` : ''}`;
}

/** Turns the events of OpenCode 1 and 2 into readings. */
export class UsageEvents {
  private unnamedCalls = 0;

  constructor(
    private readonly port: DriverPort,
    private readonly conversations: Conversations,
  ) {}

  take(type: string, data: EventData): void {
    const { port, conversations } = this;
    const { info, status, error } = data;
    const conversation = data.sessionID ?? info?.sessionID ?? '';
    const isMain = !conversations.isSubagent(conversation);
    switch (type) {
      case 'nsq.ready':
        return port.metered({ type: 'cost-reported', isReported: data.isPriced ?? true });
      case 'nsq.model':
        if (!isMain) return;
        port.metered({ type: 'context', size: data.size });
        if (data.provider) port.metered({ type: 'provider', name: data.provider });
        return port.metered({ type: 'cost-reported', isReported: data.isPriced ?? true });
      case 'message.updated':
        // A fork sends its copies of the messages too, under new ids.
        if (info?.id && conversations.isBusy(conversation)) this.bill(info.id, info, isMain && !info.summary);
        return;
      case 'session.step.ended':
      case 'session.step.failed':
        return this.bill(this.unnamedCall(), data, isMain);
      case 'session.compaction.ended':
        if (isMain) port.metered({ type: 'context', used: null });
        return this.bill(this.unnamedCall(), data, false);
      case 'session.compaction.failed':
        return this.bill(this.unnamedCall(), data, false);
      case 'session.status':
      case 'session.step.started': {
        const text = status?.type === 'retry' ? retryText(status.attempt, status.message) : null;
        return port.metered({ type: 'retrying', text });
      }
      case 'session.retry.scheduled':
        return port.metered({ type: 'retrying', text: retryText(data.attempt, error?.message) });
      case 'session.error':
      case 'session.execution.failed': {
        const cause = causeOfStatus(error?.data?.statusCode ?? error?.status);
        if (isMain) port.metered({ type: 'failure', cause, resetsAt: resetOf(error?.data?.responseHeaders) });
      }
    }
  }

  /** OpenCode 2 tells of each call once. */
  private unnamedCall(): string {
    return `${Date.now()} ${++this.unnamedCalls}`;
  }

  private bill(id: string, { tokens, cost }: Billed, fillsContext: boolean): void {
    const { input = 0, output = 0, reasoning = 0, cache } = tokens ?? {};
    const { read: cacheRead = 0, write: cacheWrite = 0 } = cache ?? {};
    const used = input + output + reasoning + cacheRead + cacheWrite;
    // A response starts with zeros, and a model with no price costs zero.
    if (used === 0) return;
    const spent = { input, output: output + reasoning, cacheRead, cacheWrite, cost: cost || null };
    this.port.metered({ type: 'spent', id, spent });
    if (fillsContext) this.port.metered({ type: 'context', used });
  }
}
