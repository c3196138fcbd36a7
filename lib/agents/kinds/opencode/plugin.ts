// This file runs inside OpenCode's terminal interface, which loads it from the layer as it stands. It can import only
// Node's own modules, and types. A nested `opencode run` has no such interface, and so is never heard.
import { request } from 'node:http';
import type { HookAddress } from '../../adapter';

const POST_TIMEOUT_MS = 3000;
// OpenCode has no event for its input box coming up, nor for a switch to another conversation.
const STARTING_POLL_MS = 50;
const SWITCH_POLL_MS = 500;
const RETRY_MS = 1000;
// One for each change of host. A post for commands can be open through many.
const MAX_POST_ATTEMPTS = 20;
// For OpenCode's own state to follow a change to its input box.
const SETTLE_MS = 20;
const BOX_WATCHED_FOR_MS = 8000;
// A mebibyte, less room for the character at which it is cut.
const BOX_HOLDS_BYTES = 2 ** 20 - 4;
// Far longer than a loaded machine takes. A version that does not show its messages to a plugin is ready after this.
const MESSAGES_LOAD_WITHIN_MS = 60_000;

const EVENTS_OF_BOTH = ['session.created', 'permission.asked', 'permission.replied'];
const EVENTS_OF_1 = [
  ...['session.status', 'session.error', 'message.updated', 'message.part.updated', 'file.edited'],
  ...['question.asked', 'question.replied', 'question.rejected'],
];
const EVENTS_OF_2 = [
  ...['started', 'succeeded', 'failed', 'interrupted'].map((outcome) => `session.execution.${outcome}`),
  ...[
    'session.inbox.enqueued',
    'session.inbox.delivered',
    'session.step.started',
    'session.text.ended',
    'session.tool.called',
    'session.tool.success',
  ],
  ...[
    'session.step.ended',
    'session.step.failed',
    'session.compaction.ended',
    'session.compaction.failed',
    'session.retry.scheduled',
  ],
  ...['form.created', 'form.replied', 'form.cancelled'],
];

/** An answer to a request. */
type Reply = { sessionID: string; requestID: string } & (
  | { type: 'permit'; decision: 'once' | 'always' | 'reject'; message?: string }
  /** In the order of the questions, by the key of each. */
  | { type: 'reply'; answers: Record<string, string | string[]> }
  | { type: 'dismiss' }
);

/** What nsq asks of the plugin. It works the input box from the inside, so the user's keys make no difference. */
export type Command =
  | Reply
  | { type: 'prompt'; text: string; force: boolean }
  /** Empties the box for what nsq then writes to the terminal. A paste is submitted; a command comes with its Enter. */
  | { type: 'make-room'; for: 'paste' | 'command'; force: boolean }
  /** Takes a prompt out of the box again. */
  | { type: 'withdraw'; text: string }
  | { type: 'interrupt' }
  /** Adds a text to the conversation, which the model reads with the next prompt. It starts no turn. */
  | { type: 'note'; sessionID: string; text: string };

type Call = (parameters: object) => Promise<unknown>;

interface Editor {
  plainText: string;
  traits?: { role?: string };
  insertText(text: string): void;
  clear(): void;
  submit(): void;
}

interface Renderer {
  currentFocusedEditor?: Editor | null;
}

interface Price {
  input?: number;
  output?: number;
}

interface Model {
  id: string;
  providerID: string;
  limit?: { context?: number };
  /** OpenCode 2 has one for each size of prompt. */
  cost?: Price | Price[];
}

interface Api1 {
  renderer: Renderer;
  event: { on(type: string, listener: (event: { properties: { part?: Part; info?: Message } }) => void): void };
  route: { current: { params?: { sessionID?: string } } };
  state: {
    ready: boolean;
    provider?: { models: Record<string, Model> }[];
    session: { get(id: string): { parentID?: string } | undefined; messages(id: string): Message[] };
  };
  keymap: { dispatchCommand(name: string): void };
  client: {
    permission: { reply: Call };
    question: { reply: Call; reject: Call };
    session: { promptAsync: Call; messages: Call };
  };
  lifecycle: { onDispose(dispose: () => void): void };
}

interface Message {
  role: string;
  sessionID?: string;
  providerID?: string;
  modelID?: string;
  agent?: string;
  model?: { variant?: string };
}

interface Part {
  type: string;
  tool?: string;
  synthetic?: boolean;
  time?: { end?: number };
  state?: { status: string };
}

interface Api2 {
  renderer: Renderer;
  data: {
    on(type: string, listener: (event: { data: { sessionID?: string; model?: Model } }) => void): void;
    session: { root(id: string): string };
    location?: { agent?: { list(): unknown[] | undefined }; model?: { list(): Model[] | undefined } };
  };
  keymap: { dispatch(name: string): void };
  ui: { router: { current(): { sessionID?: string } }; model?: { current(): object | undefined } };
  client: {
    permission: { reply: Call };
    session: { synthetic: Call; form: { reply: Call; cancel: Call }; inbox: { list: Call } };
  };
}

export interface PluginOptions extends HookAddress {
  /** OpenCode 1 then shows its start page first, whose input box would begin another conversation. */
  resuming: boolean;
}

interface Host {
  renderer: Renderer;
  /** It has loaded its agents and models. Until then it ignores Enter. */
  loaded(): boolean;
  /** The conversation on screen, or the one that it is a subagent of. */
  conversation(): string | undefined;
  /** The prompts that it has saved for that conversation, and has yet to put into it. */
  inbox?(conversation: string): Promise<unknown>;
  models(): Model[];
  /** Runs one of OpenCode's actions, as its key would. */
  dispatch(action: string): void;
  reply(command: Reply): Promise<unknown>;
  note(sessionID: string, text: string): Promise<unknown>;
}

type PostReply = { commands?: Command[] } | null;

/** Resolves to null if the listener is gone or refuses. `node:http` heeds no proxy, and `fetch` does. */
function postOnce(
  url: string,
  headers: Record<string, string>,
  body: string,
  timeout?: number,
): Promise<PostReply | 'cut off'> {
  return new Promise((resolve) => {
    const sent = request(url, { method: 'POST', headers, timeout }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', () => resolve('cut off'));
      response.on('end', () => {
        resolve(response.statusCode === 200 ? (JSON.parse(Buffer.concat(chunks).toString()) as object) : null);
      });
    });
    sent.on('error', ({ code = '' }: NodeJS.ErrnoException) => resolve(/Refused/i.test(code) ? null : 'cut off'));
    sent.on('close', () => setImmediate(resolve, 'cut off'));
    sent.on('timeout', () => sent.destroy());
    sent.end(body);
  });
}

let postCount = 0;

/** A post that a change of host cuts off goes again, under the same id. */
async function post({ url, secret }: HookAddress, fields: object, timeout?: number): Promise<PostReply> {
  const body = JSON.stringify({ pid: process.pid, ...fields });
  const id = `${process.pid}-${++postCount}`;
  for (let attempt = 0; attempt < MAX_POST_ATTEMPTS; attempt++) {
    const headers = { authorization: `Bearer ${secret}`, 'nsq-hook': `${id} ${attempt}` };
    const reply = await postOnce(url, headers, body, timeout);
    if (reply !== 'cut off') return reply;
  }
  return null;
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms).unref());

/** Whether it comes true while nsq still waits. */
async function comesTrue(isTrue: () => boolean): Promise<boolean> {
  for (let waitedMs = 0; waitedMs < BOX_WATCHED_FOR_MS && !isTrue(); waitedMs += SETTLE_MS) await pause(SETTLE_MS);
  return isTrue();
}

/** Submits a prompt, and tells how the input box was found and whether it was emptied. */
async function enter(
  command: Extract<Command, { type: 'prompt' | 'make-room' }>,
  inputBox: () => Editor | null,
  tell: (state: 'covered' | 'draft' | 'free' | 'emptied') => void,
): Promise<void> {
  const box = inputBox();
  if (!box) return tell('covered');
  if (box.plainText !== '' && !command.force) return tell('draft');
  box.clear();
  tell('free');
  // After a last word such as @file, it would offer completions. The space ends the word.
  if (command.type === 'prompt') box.insertText(`${command.text} `);
  else if (!(await comesTrue(() => Boolean(inputBox()?.plainText)))) return;
  if (command.type === 'prompt' || command.for === 'paste') {
    await pause(SETTLE_MS);
    // As when the user has switched placeholders off. Better held than cut short.
    if (Buffer.byteLength(box.plainText) > BOX_HOLDS_BYTES) return box.clear();
    box.submit();
  }
  // This is all that shows of a command.
  const isCommand = command.type === 'prompt' ? /^\s*[/!]/.test(command.text) : command.for === 'command';
  if (isCommand && (await comesTrue(() => !inputBox()?.plainText))) tell('emptied');
}

function isPriced({ cost = [] }: Model): boolean {
  return [cost].flat().some(({ input = 0, output = 0 }) => input + output > 0);
}

interface Connection {
  send: (type: string, data: object) => void;
  /** Tells what no event does of the model that a conversation uses. */
  sendModel: (sessionID: string | undefined, provider: string, id: string) => void;
  close: () => void;
}

/** Sends events in order, with nothing in OpenCode waiting for it, and carries out what comes back. */
function connect(options: PluginOptions, host: Host): Connection {
  const outbox: object[] = [];
  let sending = false;
  let closed = false;
  let ready = false;
  let shown: string | undefined;
  let lastModel = '';
  /** What tells the input box from the text field of a menu. */
  let roleOfBox: string | undefined;

  async function flush(): Promise<void> {
    sending = true;
    while (outbox.length > 0) await post(options, { events: outbox.splice(0) }, POST_TIMEOUT_MS);
    sending = false;
  }

  function send(type: string, data: object): void {
    if (closed) return;
    const conversation = host.conversation();
    if (conversation && conversation !== shown) outbox.push({ type: 'nsq.shown', data: { sessionID: conversation } });
    shown = conversation;
    outbox.push({ type, data });
    if (!sending) void flush();
  }

  function sendModel(sessionID: string | undefined, provider: string, id: string): void {
    const use = `${sessionID} ${provider} ${id}`;
    if (use === lastModel) return;
    lastModel = use;
    const model = host.models().find((each) => each.providerID === provider && each.id === id);
    send('nsq.model', { sessionID, provider, size: model?.limit?.context, isPriced: model && isPriced(model) });
  }

  function takesInput(): boolean {
    return host.loaded() && host.renderer.currentFocusedEditor !== null;
  }

  async function inbox(): Promise<unknown> {
    const conversation = host.conversation();
    return conversation && host.inbox?.(conversation);
  }

  async function watch(): Promise<void> {
    while (!closed) {
      if (!ready && takesInput()) {
        ready = true;
        roleOfBox = host.renderer.currentFocusedEditor?.traits?.role;
        send('nsq.ready', { inbox: await inbox().catch(() => null), isPriced: host.models().some(isPriced) });
      } else if (host.conversation() !== shown) send('nsq.switched', {});
      await pause(ready ? SWITCH_POLL_MS : STARTING_POLL_MS);
    }
  }

  function inputBox(): Editor | null {
    const editor = host.renderer.currentFocusedEditor;
    return editor && editor.traits?.role === roleOfBox ? editor : null;
  }

  async function obey(command: Command): Promise<unknown> {
    switch (command.type) {
      case 'prompt':
      case 'make-room':
        return enter(command, inputBox, (state) => send('nsq.box', { text: state }));
      case 'withdraw':
        return inputBox()?.plainText.trim() === command.text.trim() && inputBox()?.clear();
      case 'interrupt':
        // The first only arms the second.
        host.dispatch('session.interrupt');
        await pause(SETTLE_MS);
        return host.dispatch('session.interrupt');
      case 'note':
        return host.note(command.sessionID, command.text);
      default:
        return host.reply(command);
    }
  }

  async function listen(): Promise<void> {
    while (!closed) {
      const commands = (await post(options, { awaitsCommands: true }))?.commands;
      // nsq learns the outcome from the events, so a request that has closed meanwhile is no error.
      for (const command of commands ?? []) obey(command).catch(() => {});
      if (!commands) await pause(RETRY_MS);
    }
  }

  void watch();
  void listen();
  return { send, sendModel, close: () => (closed = true) };
}

function attachTo1(api: Api1, options: PluginOptions): void {
  const rootOf = (id: string | undefined): string | undefined => {
    const parent = id && api.state.session.get(id)?.parentID;
    return parent ? rootOf(parent) : id;
  };
  const conversation = (): string | undefined => rootOf(api.route.current.params?.sessionID);
  let shownAtMs: number | undefined;
  let hasNoMessages = false;
  const askForMessages = async (sessionID: string): Promise<void> => {
    const { data } = (await api.client.session.messages({ sessionID, limit: 1 })) as { data?: unknown[] };
    hasNoMessages = data?.length === 0;
  };
  // It takes the model and the agent from the last message. Until then a prompt would get the defaults.
  const hasResumed = (): boolean => {
    const id = conversation();
    if (id === undefined) return false;
    if (shownAtMs === undefined) askForMessages(id).catch(() => {});
    shownAtMs ??= performance.now();
    const isOverdue = performance.now() - shownAtMs > MESSAGES_LOAD_WITHIN_MS;
    return hasNoMessages || isOverdue || api.state.session.messages(id).length > 0;
  };
  const { send, sendModel, close } = connect(options, {
    renderer: api.renderer,
    loaded: () => api.state.ready && (!options.resuming || hasResumed()),
    conversation,
    models: () => api.state.provider?.flatMap(({ models }) => Object.values(models)) ?? [],
    dispatch: (action) => api.keymap.dispatchCommand(action),
    note(sessionID, text) {
      // A resume takes these from the last message, which this one would set back to the defaults.
      const { agent, model } = api.state.session.messages(sessionID).findLast(({ role }) => role === 'user') ?? {};
      const parts = [{ type: 'text', text, synthetic: true }];
      return api.client.session.promptAsync({ sessionID, agent, model, variant: model?.variant, noReply: true, parts });
    },
    reply(command) {
      const { requestID } = command;
      if (command.type === 'dismiss') return api.client.question.reject({ requestID });
      if (command.type === 'permit') return api.client.permission.reply({ ...command, reply: command.decision });
      return api.client.question.reply({
        requestID,
        answers: Object.values(command.answers).map((each) => [each].flat()),
      });
    },
  });
  for (const type of [...EVENTS_OF_BOTH, ...EVENTS_OF_1]) {
    api.event.on(type, ({ properties }) => {
      const { part, info } = properties;
      if (info?.providerID && info.modelID) sendModel(info.sessionID, info.providerID, info.modelID);
      // A part is sent again, whole, each time that it grows.
      if (!part || (part.type === 'text' && part.time?.end)) send(type, properties);
      // Only the parts of a prompt have no times.
      else if (part.type === 'text' && !part.time && !part.synthetic) send('nsq.prompt', properties);
      else if (/^(completed|error)$/.test(part.state?.status ?? '')) send('nsq.tool.ended', { tool: part.tool });
    });
  }
  api.lifecycle.onDispose(close);
}

function attachTo2(api: Api2, options: PluginOptions): () => void {
  const { send, sendModel, close } = connect(options, {
    renderer: api.renderer,
    loaded() {
      const agents = api.data.location?.agent;
      return (!agents || Boolean(agents.list()?.length)) && (!api.ui.model || api.ui.model.current() !== undefined);
    },
    conversation() {
      const { sessionID } = api.ui.router.current();
      return sessionID && api.data.session.root(sessionID);
    },
    inbox: (sessionID) => api.client.session.inbox.list({ sessionID }),
    models: () => api.data.location?.model?.list() ?? [],
    dispatch: (action) => api.keymap.dispatch(action),
    note: (sessionID, text) => api.client.session.synthetic({ sessionID, text, resume: false }),
    reply(command) {
      if (command.type === 'permit') return api.client.permission.reply(command);
      const form = { sessionID: command.sessionID, formID: command.requestID };
      if (command.type === 'dismiss') return api.client.session.form.cancel(form);
      return api.client.session.form.reply({ ...form, answer: command.answers });
    },
  });
  for (const type of [...EVENTS_OF_BOTH, ...EVENTS_OF_2]) {
    api.data.on(type, ({ data }) => {
      send(type, data);
      if (type === 'session.step.started' && data.model)
        sendModel(data.sessionID, data.model.providerID, data.model.id);
    });
  }
  return close;
}

/** OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`. */
export function createPlugin(options: PluginOptions): object {
  return { id: 'nsq', tui: (api: Api1) => attachTo1(api, options), setup: (api: Api2) => attachTo2(api, options) };
}
