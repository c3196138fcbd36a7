import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import type { AgentEvent, AgentInfo } from '../../../lib/protocol/agent-info';
import { makeRepository } from '../../support/repository';
import type { Sandbox } from '../../support/sandbox';
import { Placeholders } from './placeholders';
import { type Call, callMessage, promisedEvents, type Step, titleOf } from './script';
import { type Exchange, exchange, framesIn, type Message } from './wire';

// As in vitest.config.mts: a loaded machine is slow, and not red.
const PATIENCE_MS = 30_000;
const POLL_MS = 25;
const STAND_IN = join(import.meta.dirname, '../../support/stand-in-claude.mjs');
const TAP = join(import.meta.dirname, 'socket-tap.mjs');
// A plain command's status must not depend on how quick the machine is, and no desktop is there to be notified.
const CONFIG = 'silence = 3600\n[notify]\ndesktop = false\n';
// Commits get the same ids in every run.
const GIT_DATES = { GIT_AUTHOR_DATE: '2026-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2026-01-01T00:00:00Z' };

interface Output {
  code: number;
  /** Parsed, if it is JSON. For a command in a terminal, what it leaves on the screen. */
  stdout: unknown;
  stderr: string;
}

/** What one step came to, with placeholders. */
export interface Played {
  step: string;
  output?: Output;
  exchanges?: Exchange[];
}

/** `expect.poll` works only inside a test, and the recorder is none. */
async function eventually(check: () => unknown): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return void (await check());
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await delay(POLL_MS);
    }
  }
}

function withoutStreamNoise(received: Message[]): Message[] {
  const events = promisedEvents(received.flatMap(({ event }) => (event as AgentEvent) ?? []));
  return received.filter(({ type, event }) => type !== 'event' || events.includes(event as AgentEvent));
}

/** Plays the steps of the script in a sandbox, with one build of nsq. */
export class Player {
  private readonly placeholders: Placeholders;

  constructor(
    private readonly box: Sandbox,
    private readonly nsq: string,
  ) {
    this.placeholders = new Placeholders(box.root);
    Object.assign(box.env, GIT_DATES, { PAGER: 'head' });
    box.config(CONFIG);
    box.script('claude', `exec '${process.execPath}' '${STAND_IN}' "$@"`);
    box.script('nsq', `exec '${process.execPath}' '${nsq}' "$@"`);
    makeRepository(box, { 'cart.txt': 'one\n' }, join(box.root, 'shop'));
  }

  /** Takes the step, and notes what passes over the socket too. */
  async record(step: Step): Promise<Played> {
    if (!step.words) return this.replay(step, [{ sent: step.messages, received: [] }]);
    const output = await this.command(step, ['--import', TAP]);
    return this.finish(step, { output, exchanges: this.takeTapped() });
  }

  async run(step: Step): Promise<Played> {
    if (!step.words) return this.record(step);
    return this.finish(step, { output: await this.command(step, []) });
  }

  /** Sends the step's recorded messages, and runs no command but to bring a host up. */
  async replay(step: Step, recorded: Exchange[]): Promise<Played> {
    const exchanges: Exchange[] = [];
    for (const { sent } of recorded) {
      if (!this.box.host()) await this.command({ words: ['up'] }, []);
      if (exchanges.length > 0) await this.learnIds();
      const streams = sent[0].type !== 'call';
      const received = await this.during(streams ? step.meanwhile : [], (begun) => this.send(sent, begun));
      exchanges.push({ sent, received });
    }
    return this.finish(step, { exchanges });
  }

  private async send(messages: Message[], onStreaming?: () => void): Promise<Message[]> {
    const { box } = this;
    const filled = this.placeholders.fill(messages).map((message) => {
      const caller = message.caller as { env: object } | undefined;
      return caller ? { ...message, caller: { ...caller, env: { ...box.env, ...caller.env } } } : message;
    });
    const received = await exchange(box.paths().socket, filled, onStreaming);
    const wentDown = messages[0].name === 'down' && received.at(-1).type === 'result';
    if (wentDown) await eventually(() => expect(box.host()).toBeNull());
    return received;
  }

  private async call(call: Call): Promise<unknown> {
    const reply = (await this.send([callMessage(call)])).at(-1);
    if (reply.type !== 'result') throw new Error(`${call[0]}: ${reply.message}`);
    return reply.result;
  }

  /** Makes the calls once the work says that it has begun. Work that ends first has failed, and its result says how. */
  private async during<Result>(calls: Call[] = [], work: (begun: () => void) => Promise<Result>): Promise<Result> {
    let result: Promise<Result>;
    const begun = await new Promise<boolean>((resolve, reject) => {
      result = work(() => resolve(true));
      result.then(() => resolve(false), reject);
    });
    if (begun) for (const call of calls) await this.call(call);
    return result;
  }

  private async command(step: Step, nodeFlags: string[]): Promise<Output> {
    const args = [...nodeFlags, this.nsq, ...this.placeholders.fill(step.words)];
    const env = { ...this.box.env, ...this.placeholders.fill(step.env) };
    const { code, stdout, stderr } = await this.during(step.meanwhile, (begun) =>
      step.inTerminal ? this.inTerminal(args, env, begun) : this.inPipes(args, env, step.input, begun),
    );
    const isJson = code !== 2 && step.words.includes('--json') && stdout !== '';
    const read = step.keep ?? (isJson ? JSON.parse : String);
    return { code, stdout: read(stdout), stderr };
  }

  private async inPipes(args: string[], env: Record<string, string>, input: string | undefined, begun: () => void) {
    const child = spawn(process.execPath, args, { cwd: this.box.project, env });
    const texts = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (texts[name] += text));
    child.stdout.once('data', begun);
    child.stdin.on('error', () => {}).end(input);
    const [code] = await once(child, 'close');
    return { code, ...texts };
  }

  private async inTerminal(args: string[], env: Record<string, string>, begun: () => void) {
    const terminal = this.box.terminal([process.execPath, ...args], { env });
    terminal.xterm.onWriteParsed(() => terminal.screen().includes('nsq default') && begun());
    const code = await terminal.exited;
    return { code, stdout: terminal.screen().trim(), stderr: '' };
  }

  private takeTapped(): Exchange[] {
    const file = join(this.box.home, 'socket-tap.jsonl');
    const reads = (this.box.read(file).match(/.+/g) ?? []).map((line) => JSON.parse(line));
    rmSync(file, { force: true });
    const messages = (connection: number, direction: string): Message[] => {
      const own = reads.filter((read) => read.connection === connection && read.direction === direction);
      const frames = framesIn(Buffer.concat(own.map(({ base64 }) => Buffer.from(base64, 'base64'))));
      // A client pings only when the machine is slow.
      return frames.filter((frame) => frame && frame.type !== 'ping' && frame.type !== 'pong');
    };
    return [...new Set(reads.map(({ connection }) => connection))].map((connection) => ({
      sent: messages(connection, 'sent').map((message) => this.portable(message)),
      received: messages(connection, 'received'),
    }));
  }

  /** Without the terminal's device, and with only the variables that the step has set. */
  private portable(message: Message): Message {
    const caller = message.caller as { env: object } | undefined;
    if (!caller) return message;
    const own = Object.entries(caller.env).filter(([name]) => name.startsWith('NSQ_') && !(name in this.box.env));
    return { ...message, tty: undefined, caller: { ...caller, env: Object.fromEntries(own) } };
  }

  private async finish(step: Step, { output, exchanges }: Omit<Played, 'step'>): Promise<Played> {
    if (step.until) await eventually(() => this.check(...step.until));
    await this.learnIds();
    // Every connection opens with the same greeting, so it is kept for the ping alone.
    const kept = exchanges?.map(({ sent, received }) => ({
      sent,
      received: withoutStreamNoise(received).filter(({ type }) => type !== 'hello' || sent[0].type === 'ping'),
    }));
    return { step: titleOf(step), ...this.placeholders.hide({ output, exchanges: kept }) };
  }

  private async learnIds(): Promise<void> {
    if (this.box.host()) this.placeholders.learn((await this.call(['list', {}])) as AgentInfo[]);
  }

  private async check(agent: string, fields: object, text?: string): Promise<void> {
    expect(await this.call(['find', { agent }])).toMatchObject(fields);
    if (text) expect(await this.call(['peek', { agent }])).toContain(text);
  }
}
