import type { Terminal as Xterm } from '@xterm/headless';
import { expect, onTestFinished, vi } from 'vitest';
import { DEFAULTS } from '../../../lib/config/defaults';
import type { Config } from '../../../lib/config/types';
import { Signal } from '../../../lib/lifetime/signal';
import { TiledPanes } from '../../../lib/panes/tiled-panes';
import type { Placement } from '../../../lib/panes/layout/layout';
import type { AgentInfo } from '../../../lib/protocol/agent-info';
import { NOTHING_SPENT } from '../../../lib/protocol/usage';
import type { CallOptions } from '../../../lib/session/calls/types';
import type { Size } from '../../../lib/protocol/program';
import type { Terminal } from '../../../lib/protocol/terminal';
import type { TimelineEntry } from '../../../lib/protocol/timeline';
import * as layoutCalls from '../../../lib/session/calls/layout';
import type { Request } from '../../../lib/status/types';
import { AttachedTerminals } from '../../../lib/ui/attached-terminals';
import { TYPING_PAUSE_MS } from '../../../lib/ui/input/stray-keys';
import type { AttachOptions, SessionPort } from '../../../lib/ui/session-port';
import { bareTerminal, screenLines, writeNow } from '../../support/screens';

export const LEADER = '\x1d';
const FRAME_MS = 51;
export const MODERN = { TERM: 'xterm-256color', COLORTERM: 'truecolor', LANG: 'C.UTF-8' };

/** Lets time pass on the fake clock: by default, enough for the slowest frame. */
export async function pass(ms = FRAME_MS): Promise<void> {
  await vi.advanceTimersByTimeAsync(ms);
}

let requests = 0;

export function request(fields: Partial<Request> = {}): Request {
  return {
    id: `r${++requests}`,
    kind: 'permission',
    text: 'Claude wants to run: npm test',
    body: 'npm test',
    format: 'text',
    truncated: false,
    questions: [],
    yesEffect: null,
    alwaysEffect: null,
    answerable: true,
    since: new Date().toISOString(),
    ...fields,
  };
}

/** A user's terminal with no process or socket between it and the UI. */
export class FakeTerminal implements Terminal {
  readonly input = new Signal<Buffer>();
  readonly resized = new Signal();
  readonly drained = new Signal();
  readonly closed = new Signal();
  readonly xterm: Xterm;
  raw = '';
  /** Its answers to queries that it has not sent yet. */
  replies = '';
  /** A slow link: it keeps its replies, or asks for no more output. */
  holdsReplies = false;
  full = false;
  farewell: string | null = null;

  constructor(public size: Size) {
    this.xterm = bareTerminal(size.cols, size.rows);
    this.xterm.onData((data) => {
      this.replies += data;
      if (!this.holdsReplies) queueMicrotask(() => this.sendReplies());
    });
  }

  write(data: string | Uint8Array): boolean {
    this.raw += Buffer.from(data).toString();
    writeNow(this.xterm, data);
    return !this.full;
  }

  release(message: string): void {
    this.farewell = message;
    this.closed.emit();
  }

  sendReplies(): void {
    const { replies } = this;
    this.replies = '';
    if (replies) this.send(replies);
  }

  send(data: string | Buffer): void {
    this.input.emit(Buffer.from(data));
  }

  /** Each piece with a frame after it. */
  async type(...pieces: (string | Buffer)[]): Promise<void> {
    for (const piece of pieces) {
      this.send(piece);
      await pass();
    }
  }

  /** Each key between two pauses, as one that decides something must be. */
  async press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      await pass(TYPING_PAUSE_MS);
      this.send(key);
      await pass(TYPING_PAUSE_MS + FRAME_MS);
    }
  }

  /** Columns and rows count from 0. */
  mouse(action: 'press' | 'drag' | 'release' | 'up' | 'down' | 'hover', x: number, y: number): Promise<void> {
    const code = { press: 0, drag: 32, release: 0, up: 64, down: 65, hover: 35 }[action];
    return this.type(`\x1b[<${code};${x + 1};${y + 1}${action === 'release' ? 'm' : 'M'}`);
  }

  async click(x: number, y: number): Promise<void> {
    await this.mouse('press', x, y);
    await this.mouse('release', x, y);
  }

  async resize(cols: number, rows: number): Promise<void> {
    this.size = { cols, rows };
    this.xterm.resize(cols, rows);
    this.resized.emit();
    await pass();
  }

  get lines(): string[] {
    return screenLines(this.xterm);
  }

  get screen(): string {
    return this.lines.join('\n');
  }

  get statusLine(): string {
    return this.lines.at(-1);
  }

  /** The column and row where a text first shows. */
  find(text: string): [number, number] {
    const row = this.lines.findIndex((line) => line.includes(text));
    if (row < 0) throw new Error(`"${text}" is not on this screen:\n${this.screen}`);
    return [this.lines[row].indexOf(text), row];
  }

  get clipboard(): string | undefined {
    const base64 = [...this.raw.matchAll(/\x1b\]52;c;(.*?)\x07/g)].at(-1)?.[1];
    return base64 && Buffer.from(base64, 'base64').toString();
  }
}

const CLIS = [
  { kind: 'claude', title: 'Claude Code', installed: true },
  { kind: 'codex', title: 'Codex', installed: true },
  { kind: 'opencode', title: 'OpenCode', installed: false },
];

/** Has the fields of every call's result, for when all went as asked. */
const plainResult = (args) => ({
  ...{ name: args.agent, started: true, interrupted: true, spared: [], sent: args.agents ?? [args.agent], queued: [] },
  ...{ answer: args.answer?.type, request: args.request, summary: 'Merged.' },
});

function withTurn(agent: AgentInfo): AgentInfo {
  const turn = { number: 1, prompt: null, began: agent.since, ended: null, outcome: null };
  if (agent.turn?.outcome && agent.status !== 'working') return agent;
  return { ...agent, turn: agent.status === 'working' || agent.status === 'needs-you' ? turn : null };
}

/** The real UI, panes and layout on a fake clock, over agents that the spec makes up. */
export class FakeSession {
  readonly panes: TiledPanes;
  readonly terminals: AttachedTerminals;
  readonly errors: unknown[] = [];
  /** All but those of the layout. */
  readonly calls: [string, unknown][] = [];
  /** What the host answers to a call, where an outcome will not do. */
  readonly answers: Record<string, (args, options: CallOptions) => unknown> = {
    reviewNotes: () => ({ comments: [], seenFiles: [] }),
    projectFile: () => ({ top: '/home/ada/shop', standing: 'missing', namesPanes: false }),
    usage: () => ({ rows: [], total: NOTHING_SPENT, costIsPartial: false, limits: [], dailyBudgets: [] }),
    measure: () => this.agents,
    changes: () => ({ scope: 'everything', turn: null, files: [], patch: '' }),
  };
  /** What each pane's program has been sent. */
  readonly received: Record<string, string> = {};
  readonly timeline = {
    all: [] as TimelineEntry[],
    grew: new Signal<TimelineEntry>(),
    lastLookedMs: 0,
    entries: () => this.timeline.all,
    userIsHere: (how: string) => how === 'attached',
    markRead: () => void (this.timeline.lastLookedMs = Date.now()),
  };
  readonly prompts = {
    history: [] as string[],
    drafts: {} as Record<string, string>,
    draft: (owner: string): string => this.prompts.drafts[owner] ?? '',
    keepDraft: (owner: string, text: string) => void (this.prompts.drafts[owner] = text),
  };
  warning: string | null = null;
  waitingElsewhere: { session: string; count: number }[] = [];
  agents: AgentInfo[] = [];
  private readonly changed = new Signal();
  private readonly fakeTerminals: FakeTerminal[] = [];

  constructor(config: Partial<Config> = {}) {
    vi.useFakeTimers();
    this.panes = new TiledPanes({ scrollback: config.scrollback ?? DEFAULTS.scrollback });
    const port: SessionPort = {
      name: 'default',
      panes: this.panes,
      waitingElsewhere: () => this.waitingElsewhere,
      showPane: (id) => this.panes.show(id),
      setPaneArea: (area, when, areaOf) => this.panes.setArea(area, when, areaOf),
      setPaneColours: (appearance) => this.panes.setAppearance(appearance),
      holdPaneSizes: () => this.panes.holdSizes(),
      newPopupPane: (size) => this.panes.loosePane(size),
      timeline: this.timeline,
      prompts: this.prompts,
      changed: this.changed,
      agents: () => this.agents,
      warning: () => this.warning,
    };
    this.terminals = new AttachedTerminals(port, { ...DEFAULTS, ...config }, (error) => this.errors.push(error));
  }

  /** Its id is its name. */
  add(name: string, fields: Partial<AgentInfo> = {}, placement?: Placement): AgentInfo {
    const pane = this.panes.open(name, placement);
    this.received[name] = '';
    Object.defineProperty(pane, 'pid', { value: 1 });
    pane.write = (data) => Boolean((this.received[name] += typeof data === 'string' ? data : data.toString('latin1')));
    const nothing = [
      'detail',
      'exitCode',
      'conversation',
      'dangerousUntil',
      'notice',
      'guest',
      'lastMessage',
      'repository',
      'branch',
      'worktree',
      'changes',
      'overBudget',
      'memory',
    ];
    const agent = {
      ...Object.fromEntries(nothing.map((field) => [field, null])),
      ...{
        id: name,
        name,
        number: Math.max(0, ...this.agents.map(({ number }) => number)) + 1,
        title: null,
        kind: 'claude',
        status: 'idle',
        since: new Date().toISOString(),
        cwd: '/home/ada/shop',
        pid: 1,
      },
      ...{
        requests: [],
        collisions: [],
        queued: 0,
        queueHeld: false,
        dangerous: false,
        restartNeeded: false,
        heard: true,
        unread: false,
      },
      ...fields,
    } as AgentInfo;
    this.agents = [...this.agents, withTurn(agent)];
    this.changed.emit();
    return agent;
  }

  change(name: string, fields: Partial<AgentInfo>): Promise<void> {
    this.agents = this.agents.map((agent) => (agent.id === name ? withTurn({ ...agent, ...fields }) : agent));
    this.changed.emit();
    return pass();
  }

  /** With no request, it goes back to work. */
  ask(name: string, ...open: Request[]): Promise<void> {
    return this.change(name, {
      status: open.length > 0 ? 'needs-you' : 'working',
      requests: open,
      detail: open[0]?.text ?? null,
    });
  }

  remove(name: string): Promise<void> {
    this.agents = this.agents.filter((agent) => agent.id !== name);
    this.panes.close(name);
    this.changed.emit();
    return pass();
  }

  print(name: string, output: string | Uint8Array): Promise<void> {
    this.panes.pane(name).feed(Buffer.from(output));
    return pass();
  }

  sizeOf(name: string): Size {
    const { cols, rows } = this.panes.pane(name).screen;
    return { cols, rows };
  }

  async attach(
    terminal = new FakeTerminal({ cols: 100, rows: 30 }),
    { env = MODERN, ...options }: Partial<AttachOptions> & { env?: Record<string, string> } = {},
  ) {
    const session = { panes: this.panes, agents: [], find: (id: string) => ({ id }) };
    const call = async (name: string, args: unknown, callOptions?: CallOptions) => {
      if (name in layoutCalls) return layoutCalls[name].run(args, { session });
      if (name === 'clis') return this.answers[name]?.(args, callOptions) ?? CLIS;
      this.calls.push([name, args]);
      if (name === 'seen') return void this.change(args['agent'], { unread: false });
      return this.answers[name]?.(args, callOptions) ?? plainResult(args);
    };
    this.fakeTerminals.push(terminal);
    this.terminals.attach(terminal, {
      caller: { env, cwd: '/home/ada/shop' },
      call,
      readOnly: false,
      focus: null,
      canDetach: true,
      ...options,
    });
    await pass();
    return terminal;
  }

  /** Fails if anything was logged, or a timer is left. */
  close(): void {
    for (const terminal of this.fakeTerminals) terminal.closed.emit();
    this.panes.dispose();
    for (const terminal of this.fakeTerminals) terminal.xterm.dispose();
    const timers = vi.getTimerCount();
    vi.useRealTimers();
    expect({ errors: this.errors, timers }).toEqual({ errors: [], timers: 0 });
  }
}

/** A session with these agents that ends with the test. */
export function fakeSession(names: string[] = ['api'], config?: Partial<Config>): FakeSession {
  const made = new FakeSession(config);
  onTestFinished(() => made.close());
  for (const name of names) made.add(name);
  return made;
}
