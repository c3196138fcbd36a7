import { basename, resolve } from 'node:path';
import { adapters } from '../agents/registry';
import { EXIT, Refusal, wrongUsage } from '../errors/refusal';
import type { Args } from '../protocol/calls';
import { LIMITS } from '../protocol/limits';
import type { Caller } from '../protocol/program';
import type { SavedAgent } from '../store/state';
import { plainLine } from '../text/plain';
import { homeEnvironment } from './environment';
import { checkFolder } from './installation';

/** Refuses a name that is taken, or that could not be typed back as one agent. */
export function checkName(name: string, others: readonly SavedAgent[]): void {
  const refuse = (cause: string, exitCode: number = EXIT.usage): never => {
    throw new Refusal('refused', `The name "${plainLine(name, LIMITS.nameLength)}" ${cause}. Choose another.`, {
      exitCode: exitCode,
    });
  };
  if (name.trim() === '') refuse('is empty');
  if ([...name].length > LIMITS.nameLength) refuse(`is over the limit of ${LIMITS.nameLength} characters`);
  if (plainLine(name) !== name) refuse('has a control character in it, or a space at one end');
  if (name.includes(',')) refuse('has a comma, which separates agents in `nsq send` and `nsq wait`');
  if (name.startsWith('-')) refuse('starts with a dash, and would be read as a flag');
  if (others.some((other) => other.name === name || other.id === name)) refuse('is taken', EXIT.failed);
}

function freeName({ kind, args }: Args<'run'>, others: readonly SavedAgent[]): string {
  const program = adapters[kind].cli ? '' : basename(args?.[0] ?? '');
  const stem = program.replace(/[^\p{L}\p{N}._-]+|^-+/gu, '').slice(0, 32) || kind;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!others.some((other) => other.name === name || other.id === name)) return name;
  }
}

function freeId(others: readonly SavedAgent[]): string {
  for (;;) {
    // Long enough that two sessions, which share the folder of layers, do not meet.
    const id = Math.floor((1 + Math.random()) * 2 ** 32)
      .toString(16)
      .slice(1);
    if (!others.some((other) => other.id === id || other.name === id)) return id;
  }
}

function checkWords({ args = [], env = {}, prompt, model, resume }: Args<'run'>): void {
  for (const word of [...args, ...Object.entries(env).flat(), prompt ?? '', model ?? '', resume ?? '']) {
    if (word.includes('\0')) throw wrongUsage('An argument holds a NUL byte, which no program can be given.');
    if (Buffer.byteLength(word) > LIMITS.argumentBytes) {
      throw new Refusal(
        'too-large',
        `A first prompt or an argument is over the limit of ${LIMITS.argumentBytes} bytes. Pipe a long prompt to \`nsq send AGENT -\`.`,
      );
    }
  }
  if (resume !== undefined && !/^\w[\w.-]*$/.test(resume)) {
    throw wrongUsage(
      `"${plainLine(resume, 80)}" is not a conversation id. \`nsq ls --json\` and \`nsq rm\` print them.`,
    );
  }
}

function checkFitsKind(order: Args<'run'>): void {
  const { cli, closesOnExit } = adapters[order.kind];
  if (cli) return;
  const flag = (['prompt', 'model', 'dangerous', 'resume'] as const).find((name) => order[name]);
  if (flag) throw wrongUsage(`Only claude, codex and opencode take "${flag}". Leave it out for a plain command.`);
  if (!closesOnExit && !order.args?.length) throw wrongUsage('No command was given. Try `nsq run -- npm test`.');
}

/** The record of an agent that is about to be added, or a refusal. */
export function newAgent(order: Args<'run'>, caller: Caller, others: readonly SavedAgent[]): SavedAgent {
  if (others.length >= LIMITS.panes) {
    throw new Refusal(
      'refused',
      `This session has ${LIMITS.panes} panes, which is the limit. Remove one, or use another --session.`,
    );
  }
  checkFitsKind(order);
  checkWords(order);
  if (order.name !== undefined) checkName(order.name, others);
  const owner = others.find(({ conversation }) => conversation === order.resume);
  if (owner)
    throw new Refusal(
      'refused',
      `${owner.name} already has that conversation, and it takes one writer. Use that agent, or remove it first.`,
    );
  const cwd = resolve(
    caller.cwd,
    (order.cwd ?? '.').replace(/^~(?=\/|$)/, () => caller.env.HOME ?? '~'),
  );
  checkFolder(cwd, 'Make it, or choose another with --cwd.');
  return {
    id: freeId(others),
    name: order.name ?? freeName(order, others),
    kind: order.kind,
    cwd,
    args: order.args ?? [],
    model: order.model ?? null,
    env: order.env ?? {},
    homeEnv: homeEnvironment(adapters[order.kind], caller.env),
    conversation: order.resume ?? null,
    earlierConversations: [],
    transcript: null,
    dangerous: order.dangerous ?? false,
    dangerousUntil: null,
    bypassed: false,
    dangerousRevoked: false,
    stopped: false,
    inTurn: false,
    exitCode: null,
    since: new Date().toISOString(),
    lastMessage: null,
    unread: false,
    queue: [],
    queueHeld: false,
    worktree: null,
    written: [],
    process: null,
  };
}
