import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AddressInfo } from 'node:net';
import type { Scope } from '../lifetime/scope';
import type { HookHandler, HookPost } from '../protocol/hooks';
import { crypto } from '../system/crypto';
import { hideFromJobs } from '../system/jobs';
import { descriptorOf, stopBlocking } from '../system/stream-handle';

const LOOPBACK = '127.0.0.1';
// For a body to arrive. A reply may be held for as long as its dialog is open.
const REQUEST_TIMEOUT_MS = 30_000;

type HookRequest = FastifyRequest<{ Params: { launch: string } }>;

interface Route {
  authorization: Buffer;
  handler: HookHandler;
}

/** Takes the hooks of every launch, each on its own path and with its own secret. */
export class HookServer {
  private readonly routes = new Map<string, Route>();
  private listening: Promise<{ app: FastifyInstance; port: number }> | undefined;
  private app: FastifyInstance | undefined;

  constructor(
    private readonly maxBodyBytes: number,
    private readonly log: (error: unknown) => void,
    /** The last host's listening socket, where hooks have waited meanwhile. */
    private readonly inherited: number | null = null,
  ) {
    if (inherited !== null) hideFromJobs(inherited);
  }

  /** The listening socket, for the next host. */
  get descriptor(): number | null {
    return this.inherited ?? (this.app ? descriptorOf(this.app.server) : null);
  }

  /** Call it after the descriptor has been passed to a child. */
  stopBlocking(): void {
    if (this.app) stopBlocking(this.app.server);
  }

  /** The address works until the scope closes. */
  async open(handler: HookHandler, scope: Scope): Promise<{ url: string; secret: string }> {
    const { port } = await this.listenOnce();
    const url = `http://${LOOPBACK}:${port}/hooks/${crypto().randomBytes(6).toString('hex')}`;
    const address = { url, secret: crypto().randomBytes(32).toString('hex') };
    this.reopen(address, handler, scope);
    return address;
  }

  /** Serves an address that the last host gave out. */
  reopen({ url, secret }: { url: string; secret: string }, handler: HookHandler, scope: Scope): void {
    const launch = url.slice(url.lastIndexOf('/') + 1);
    this.routes.set(launch, { authorization: Buffer.from(`Bearer ${secret}`), handler });
    scope.defer(() => this.routes.delete(launch));
    // Not in this turn of the loop: a host that takes over must be able to step back until that has ended.
    if (!this.listening) setImmediate(() => void this.listenOnce().catch(this.log));
  }

  async close(): Promise<void> {
    const { app } = (await this.listening) ?? {};
    app?.server.close();
    app?.server.closeAllConnections();
  }

  private listenOnce(): Promise<{ port: number }> {
    return (this.listening ??= this.listen().catch((error: unknown) => {
      this.listening = undefined;
      throw error;
    }));
  }

  private async listen(): Promise<{ app: FastifyInstance; port: number }> {
    const { fastify } = await import('fastify');
    const app = fastify({
      bodyLimit: this.maxBodyBytes,
      requestTimeout: REQUEST_TIMEOUT_MS,
    });
    // curl labels what it posts as a form, unless told otherwise.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser('*', { parseAs: 'string' }, (_request, body, done) => done(null, body));
    app.addHook('onRequest', (request: HookRequest, reply, next) => {
      const refusal = this.refusalOf(request);
      if (refusal) void reply.code(refusal.code).header('connection', 'close').send({ error: refusal.error });
      else next();
    });
    app.post('/hooks/:launch', (request: HookRequest, reply) => this.deliver(request, reply));
    await app.ready();
    const address = this.inherited === null ? { host: LOOPBACK, port: 0 } : { fd: this.inherited };
    await new Promise<void>((resolve, reject) => app.server.once('error', reject).listen(address, resolve));
    this.app = app;
    this.stopBlocking();
    return { app, port: (app.server.address() as AddressInfo).port };
  }

  /** Runs before the body is read. */
  private refusalOf({ headers, params, socket }: HookRequest): { code: number; error: string } | null {
    if (headers.origin !== undefined || headers.host !== `${LOOPBACK}:${socket.localPort}`) {
      return { code: 403, error: `Hooks are posted to ${LOOPBACK} by a local program, never by a web page.` };
    }
    const expected = this.routes.get(params.launch)?.authorization;
    const given = Buffer.from(headers.authorization ?? '');
    if (expected?.length === given.length && crypto().timingSafeEqual(expected, given)) return null;
    return { code: 401, error: 'That is not the secret of this launch. Restart the agent to give it a new one.' };
  }

  private async deliver(request: HookRequest, reply: FastifyReply): Promise<object> {
    const payload = parseObject(request.body);
    if (!payload) return reply.code(400).send({ error: 'The body of a hook must be one JSON object.' });
    const sender = new AbortController();
    reply.raw.once('close', () => {
      if (!reply.raw.writableEnded) sender.abort();
    });
    try {
      return (await this.routes.get(request.params.launch)?.handler(payload, sender.signal, postOf(request))) ?? {};
    } catch (error) {
      // An empty reply leaves the decision to the user, and puts no error in the agent's pane.
      this.log(error);
      return {};
    }
  }
}

function postOf({ headers }: HookRequest): HookPost | null {
  const [, id, attempt] = /^([\w-]{1,40}) (\d+)$/.exec(String(headers['nsq-hook'])) ?? [];
  return id === undefined ? null : { id, isRepeated: attempt !== '0' };
}

function parseObject(body: unknown): object | null {
  try {
    const json: unknown = JSON.parse(String(body));
    return typeof json === 'object' && !Array.isArray(json) ? json : null;
  } catch {
    return null;
  }
}
