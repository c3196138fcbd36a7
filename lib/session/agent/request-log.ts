import { join } from 'node:path';
import { BoundedLog } from '../../store/bounded-log';
import type { Agent } from './agent';

// Some ten thousand requests.
const LOG_BYTES = 2 * 1024 * 1024;
const LOGGED_TEXT_CHARS = 2000;

interface LoggedRequest {
  at: string;
  kind: string;
  text: string;
  outcome: string;
  by: string;
}

/** Each request that an agent made, and who settled it. */
export class RequestLog {
  private readonly log: BoundedLog;

  constructor(agent: Agent, folder: string) {
    this.log = new BoundedLog(join(folder, 'requests.jsonl'), LOG_BYTES);
    agent.scope.defer(
      agent.settled.listen(({ request, settlement }) => {
        const text = request.text.slice(0, LOGGED_TEXT_CHARS);
        const entry: LoggedRequest = { at: new Date().toISOString(), kind: request.kind, text, ...settlement };
        this.log.append(JSON.stringify(entry));
      }),
    );
  }

  read(): LoggedRequest[] {
    return this.log.parsed();
  }
}
