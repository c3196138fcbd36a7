import { basename, resolve } from 'node:path';
import { adapterFor } from '../../agents/registry';
import { Refusal, wrongUsage } from '../../errors/refusal';
import { isBuiltInKind, isCliKind } from '../../protocol/clis';
import { LIMITS } from '../../protocol/limits';
import type { Caller, Environment } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import { homeEnvironment } from '../launch/environment';
import { type AgentRecord, readRecord } from './record';

/** What the user asks a new agent to be. */
export interface AgentOrder {
  kind: string;
  args?: string[];
  prompt?: string;
  name?: string;
  /** What to make a name from, if none is given. */
  nameLike?: string;
  cwd?: string;
  env?: Environment;
  model?: string;
  dangerous?: boolean;
  /** It starts in its CLI's plan mode. */
  plan?: boolean;
  resume?: string;
  worktree?: { base?: string; branch?: string };
  /** The name that it shares with its rivals. */
  contest?: string;
  service?: boolean;
  lead?: boolean;
  startedBy?: string;
  team?: { id: string; depth: number };
  declared?: AgentRecord['service']['declared'];
}

const isTaken = (word: string, others: readonly AgentRecord[]): boolean =>
  others.some(({ identity }) => identity.name === word || identity.id === word);

function flawOf(name: string): string | null {
  if (name.trim() === '') return 'is empty';
  if ([...name].length > LIMITS.nameLength) return `is over the limit of ${LIMITS.nameLength} characters`;
  if (plainLine(name) !== name) return 'has a control character in it, or a space at one end';
  if (name.includes(',')) return 'has a comma, which separates the agents in a list';
  return name.startsWith('-') ? 'starts with a dash, and would be read as a flag' : null;
}

/** Refuses a name that is taken, or that could not be typed back as one agent. */
export function checkName(name: string, others: readonly AgentRecord[]): void {
  const shown = plainLine(name, LIMITS.nameLength);
  const flaw = flawOf(name);
  if (flaw) throw wrongUsage(`The name "${shown}" ${flaw}. Choose another.`, 'bad-name');
  if (isTaken(name, others)) throw new Refusal('name-taken', `The name "${shown}" is taken. Choose another.`);
}

function freeName({ kind, args, nameLike }: AgentOrder, others: readonly AgentRecord[]): string {
  const program = isCliKind(kind) ? '' : basename(args?.[0] ?? '');
  const stem = (nameLike ?? program).replace(/[^\p{L}\p{N}._-]+|^-+/gu, '').slice(0, 32) || kind;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!isTaken(name, others)) return name;
  }
}

/** One that has no number takes the lowest that is free, so that one key reaches as many agents as it can. */
export function withNumber(record: AgentRecord, others: readonly AgentRecord[]): AgentRecord {
  if (record.numbering.number !== null) return record;
  const taken = new Set(others.map(({ numbering }) => numbering.number));
  let number = 1;
  while (taken.has(number)) number++;
  return { ...record, numbering: { number } };
}

function freeId(others: readonly AgentRecord[]): string {
  for (;;) {
    // Long enough that two sessions, which share the folder of layers, do not meet.
    const id = Math.floor((1 + Math.random()) * 2 ** 32)
      .toString(16)
      .slice(1);
    if (!isTaken(id, others)) return id;
  }
}

function checkWords({ args = [], env = {}, prompt, model, resume }: AgentOrder): void {
  for (const word of [...args, ...Object.entries(env).flat(), prompt ?? '', model ?? '', resume ?? '']) {
    if (word.includes('\0')) throw wrongUsage('An argument holds a NUL byte, which no program can be given.');
    if (Buffer.byteLength(word) > LIMITS.argumentBytes) {
      throw new Refusal(
        'argument-too-long',
        `A first prompt or an argument is over the limit of ${LIMITS.argumentBytes} bytes.`,
      );
    }
  }
  if (resume !== undefined && !/^\w[\w.-]*$/.test(resume)) {
    throw wrongUsage(`"${plainLine(resume, 80)}" is not a conversation id.`, 'bad-conversation');
  }
}

function checkFitsKind(order: AgentOrder): void {
  if (order.service && order.kind !== 'command') throw wrongUsage('Only a plain command can be a service.');
  if (isCliKind(order.kind)) return;
  const option = (['prompt', 'model', 'dangerous', 'plan', 'resume', 'lead'] as const).find((name) => order[name]);
  if (option) throw wrongUsage(`Only an agent CLI takes "${option}". Leave it out for a plain command.`);
  if (order.kind === 'command' && !order.args?.length) throw wrongUsage('No command was given.', 'no-command');
}

/** What the order adds to the agent's arguments, and what is typed before its first prompt. */
export function planModeOf({ kind, plan }: AgentOrder): { args: string[]; command?: string } {
  return { args: [], ...(plan && adapterFor(kind).cli?.planMode) };
}

/** The record of an agent that is about to be added, or a refusal. */
export function newRecord(order: AgentOrder, caller: Caller, others: readonly AgentRecord[]): AgentRecord {
  if (others.length >= LIMITS.panes) {
    throw new Refusal('too-many-panes', `This session has ${LIMITS.panes} panes, which is the limit.`);
  }
  checkFitsKind(order);
  checkWords(order);
  if (order.name !== undefined) checkName(order.name, others);
  const owner = others.find(({ conversation }) => conversation.conversation === order.resume);
  if (owner) {
    throw new Refusal(
      'conversation-taken',
      `${owner.identity.name} already has that conversation, and it takes one writer. Use that agent, or remove it first.`,
    );
  }
  const folder = (order.cwd ?? '.').replace(/^~(?=\/|$)/, () => caller.env.HOME ?? '~');
  return readRecord({
    id: freeId(others),
    name: order.name ?? freeName(order, others),
    kind: order.kind,
    configured: !isBuiltInKind(order.kind),
    cwd: resolve(caller.cwd, folder),
    args: [...planModeOf(order).args, ...(order.args ?? [])],
    argumentsUnused: true,
    model: order.model,
    env: order.env,
    homeEnv: homeEnvironment(adapterFor(order.kind), caller.env),
    conversation: order.resume,
    dangerous: order.dangerous,
    contest: order.contest,
    lead: order.lead,
    startedBy: order.startedBy,
    team: order.team?.id,
    teamDepth: order.team?.depth,
    service: order.service,
    declared: order.declared,
  });
}
