import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AddressInfo } from 'node:net';
import type { Scope } from '../lifetime/scope';

const LOOPBACK = '127.0.0.1';
// For a body to arrive. A reply may be held for as long as its dialog is open.
const REQUEST_TIMEOUT_MS = 30_000;

/** `gone` aborts if the sender hangs up before the reply. */
export type HookHandler = (payload: unknown, gone: AbortSignal) => Promise<object> | object;

type HookRequest = FastifyRequest<{ Params: { launch: string } }>;

interface Route {
  authorization: Buffer;
  handler: HookHandler;
}

// Loaded when it is first needed, like Fastify: the first frame waits for neither.
const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

/** Takes the hooks of every launch, each on its own path and with its own secret. */
export class HookServer {
  private readonly routes = new Map<string, Route>();
  private listening: Promise<{ app: FastifyInstance; port: number }> | undefined;
  private launches = 0;

  constructor(
    private readonly maxBodyBytes: number,
    private readonly log: (error: unknown) => void,
  ) {}

  /** The address works until the scope closes. */
  async open(handler: HookHandler, scope: Scope): Promise<{ url: string; secret: string }> {
    const { port } = await (this.listening ??= this.listen().catch((error: unknown) => {
      this.listening = undefined;
      throw error;
    }));
    const launch = String(++this.launches);
    const secret = crypto().randomBytes(32).toString('hex');
    this.routes.set(launch, { authorization: Buffer.from(`Bearer ${secret}`), handler });
    scope.defer(() => this.routes.delete(launch));
    return { url: `http://${LOOPBACK}:${port}/hooks/${launch}`, secret };
  }

  async close(): Promise<void> {
    await (await this.listening)?.app.close();
  }

  private async listen(): Promise<{ app: FastifyInstance; port: number }> {
    const { fastify } = await import('fastify');
    const app = fastify({
      bodyLimit: this.maxBodyBytes,
      requestTimeout: REQUEST_TIMEOUT_MS,
      forceCloseConnections: true,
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
    await app.listen({ host: LOOPBACK, port: 0 });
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
      return (await this.routes.get(request.params.launch)?.handler(payload, sender.signal)) ?? {};
    } catch (error) {
      // An empty reply leaves the decision to the user, and puts no error in the agent's pane.
      this.log(error);
      return {};
    }
  }
}

function parseObject(body: unknown): object | null {
  try {
    const json: unknown = JSON.parse(String(body));
    return typeof json === 'object' && !Array.isArray(json) ? json : null;
  } catch {
    return null;
  }
}
