import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { chatApi } from './chat-api';
import { copilotApi } from './copilot-tools';
import { geminiApi } from './gemini-api';
import { type AccountLimit, limitError, limitHeaders } from './limits';
import { messagesApi } from './messages-api';
import { qwenTools } from './qwen-tools';
import { responsesApi } from './responses-api';
import type { Dialect, Speech, Step, Tokens, ToolCall } from './steps';

const DIALECTS: Record<string, Dialect<never>> = {
  '/v1/messages': messagesApi,
  '/v1/responses': responsesApi,
  '/v1/chat/completions': chatApi,
  '/copilot/v1/chat/completions': copilotApi,
  '/qwen/v1/chat/completions': qwenTools,
};
// Google's API has the model in its path, and another path for an answer in one piece.
const GEMINI_PATH = /^\/v1beta\/models\/([^:]+):(?:streamGenerateContent|(generateContent))$/;
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
const ENDLESS_PAUSE_MS = 50;

/** A request that was answered from a script. */
export interface Exchange {
  /** The scripted prompt that it belongs to. */
  prompt: string | undefined;
  /** The whole request, with the conversation so far and the results of tools. */
  body: string;
  /** The texts in it that came from the user, oldest first. */
  userTexts: string[];
  at: number;
}

async function* words({ say, endless, pauseMs = endless ? ENDLESS_PAUSE_MS : 0 }: Speech, response: ServerResponse) {
  do {
    for (const word of pauseMs > 0 ? say.split(/(?<=\s)/) : [say]) {
      if (response.destroyed) return;
      yield word;
      if (pauseMs > 0) await delay(pauseMs);
    }
  } while (endless);
}

function refuse(response: ServerResponse, status: number, message: string, retryAfterMs = 1): void {
  // OpenCode's retries cannot be switched off, but version 1 waits only as long as it is told to.
  response.writeHead(status, { 'content-type': 'application/json', 'retry-after-ms': retryAfterMs });
  response.end(JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }));
}

/** A model on loopback that does as it was told beforehand. It speaks the API of each CLI. */
export class ModelServer {
  readonly exchanges: Exchange[] = [];
  /** What was asked of it as a proxy. It answers calls to the model, and passes nothing on. */
  readonly proxied: string[] = [];
  /** Each response that was sent to its end. An aside is no step of a script, such as a title. */
  readonly billed: (Tokens & { aside: boolean })[] = [];
  /** Told with each response. At 100 percent, every request is turned down until the reset. */
  limit: AccountLimit | null = null;
  /** What to call a conversation, by its prompt. Any other is "Scripted". */
  readonly titles = new Map<string, string>();
  private responses = 0;
  private readonly scripts = new Map<string, Step[]>();
  private readonly server = createServer((request, response) => {
    this.respond(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else refuse(response, 400, `The scripted model broke: ${String(error)}`);
    });
  });

  /** `offScript` is what it says when a prompt has no steps left. */
  private constructor(private readonly offScript: string) {
    this.server.on('connect', (request, socket) => {
      this.proxied.push(request.url ?? '');
      socket.on('error', () => socket.destroy()).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
  }

  static async start(offScript = 'Done.'): Promise<ModelServer> {
    const model = new ModelServer(offScript);
    await once(model.server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Each request whose latest scripted prompt is this one takes the next step. Returns the prompt. */
  script(prompt: string, ...steps: Step[]): string {
    this.scripts.set(prompt, steps);
    return prompt;
  }

  requestsFor(prompt: string): Exchange[] {
    return this.exchanges.filter((exchange) => exchange.prompt === prompt);
  }

  async close(): Promise<void> {
    this.server.close();
    this.server.closeAllConnections();
    await once(this.server, 'close');
  }

  private withTitle(aside: Speech | ToolCall, body: unknown): Speech | ToolCall {
    const [, title] = [...this.titles].find(([prompt]) => JSON.stringify(body).includes(prompt)) ?? [];
    return title && 'say' in aside ? { say: aside.say.replace(/Scripted( conversation)?/g, title) } : aside;
  }

  private nextStep(dialect: Dialect<never>, body: never): Step {
    const longestFirst = [...this.scripts.keys()].sort((a, b) => b.length - a.length);
    const userTexts = dialect.prompts(body);
    const scripted = userTexts.map((text) => longestFirst.find((known) => text.includes(known)));
    const prompt = scripted.findLast(Boolean);
    this.exchanges.push({ prompt, body: JSON.stringify(body), userTexts, at: performance.now() });
    const steps = this.scripts.get(prompt ?? '') ?? [];
    return (steps[0] && 'fail' in steps[0] ? steps[0] : steps.shift()) ?? { say: this.offScript };
  }

  /** No two responses have the same counts, so one that is counted twice or missed shows in every sum. */
  private nextTokens({ writesCache }: Dialect<never>): Tokens {
    const serial = ++this.responses;
    const cacheWrite = writesCache ? 50 + serial * 5 : 0;
    return { input: 100 + serial * 7, output: 20 + serial, cacheRead: 300 + serial * 3, cacheWrite };
  }

  /** True if the request was turned down. */
  private refuseIfLimited(path: string, response: ServerResponse): boolean {
    if (this.limit && this.limit.resetsAtMs <= Date.now()) this.limit = null;
    if (!this.limit || this.limit.usedPercent < 100) return false;
    const { resetsAtMs } = this.limit;
    const waitSeconds = Math.ceil((resetsAtMs - Date.now()) / 1000);
    response.writeHead(429, {
      'content-type': 'application/json',
      'retry-after': waitSeconds,
      ...limitHeaders(this.limit),
    });
    response.end(JSON.stringify(limitError(path, resetsAtMs)));
    return true;
  }

  private async respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const target = request.url ?? '';
    if (!target.startsWith('/')) this.proxied.push(target);
    const { pathname } = new URL(target, this.url);
    const [, model, inOnePiece] = GEMINI_PATH.exec(pathname) ?? [];
    const dialect: Dialect<never> = model ? geminiApi : DIALECTS[pathname];
    if (!dialect) return refuse(response, 404, 'The scripted model has no such route.');
    const body = { model, ...((await json(request)) as object) } as never;
    if (this.refuseIfLimited(pathname, response)) return;
    const aside = dialect.aside(body);
    const tokens = this.nextTokens(dialect);
    let parts: (Speech | ToolCall)[];
    if (aside) parts = [this.withTitle(aside, body)];
    else {
      const step = this.nextStep(dialect, body);
      await step.after;
      if ('fail' in step) {
        const message = `Scripted error ${step.fail}${dialect.advice?.(step.fail, step.retryAfterMs) ?? ''}`;
        return refuse(response, step.fail, message, step.retryAfterMs);
      }
      if ('limitedForMs' in step) {
        this.limit = { usedPercent: 100, resetsAtMs: Date.now() + step.limitedForMs };
        return void this.refuseIfLimited(pathname, response);
      }
      Object.assign(tokens, step.tokens);
      parts = ('all' in step ? step.all : [step]).map((action) => dialect.translate(action, body));
    }
    if (inOnePiece) {
      response.writeHead(200, { 'content-type': 'application/json' });
      this.billed.push({ ...tokens, aside: Boolean(aside) });
      return void response.end(JSON.stringify(dialect.whole((parts[0] as Speech).say, body, tokens)));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream', ...(this.limit && limitHeaders(this.limit)) });
    const streams = parts.map((part) => ('say' in part ? words(part, response) : part));
    const send = (event: object): void => {
      response.write(`${'type' in event ? `event: ${String(event.type)}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    };
    await dialect.stream(streams, body, send, tokens);
    if (!response.destroyed) this.billed.push({ ...tokens, aside: Boolean(aside) });
    response.end();
  }
}
