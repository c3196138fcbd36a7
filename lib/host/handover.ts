// What a host tells the next, beside the descriptors that it passes. It goes through a socket, since it holds
// environments. Two frames follow each other: the handover, and then its environments, which a crash may cut short.
import { closeSync, readSync } from 'node:fs';
import { Refusal } from '../errors/refusal';
import type { HostOptions } from '../protocol/launcher';
import type { Environment } from '../protocol/program';
import { descriptorsOf } from '../session/agent/handover';
import type { SessionHandover } from '../session/takeover';
import { childDescriptors, maskedDescriptors } from '../system/jobs';

/**
 * Of the agents below and of all in a pane's journal: the emulator's state, the agent's note and its launches. A field
 * may be added if the next host can do without it. Any other change needs a new number, and then agents are resumed.
 */
export const HANDOVER_FORMAT = 1;
const LENGTH_BYTES = 4;

/** Every format has these fields, up to `masked`. */
export interface Handover {
  format: number;
  cause: 'crash' | 'reload';
  /** The pid of the host that hands over. */
  host: number;
  /** When the hosts before it crashed, in milliseconds since the epoch. */
  crashes: number[];
  descriptors: number[];
  /** Where the next host finds /dev/null, in place of what it must not hold. */
  masked: number[];
  hooks: number | null;
  agents: SessionHandover;
}

export type HandoverContents = Pick<Handover, 'hooks' | 'agents'>;

/** Most variables are the same in every environment, so each is listed once. */
interface Environments {
  variables: [name: string, value: string][];
  uses: [agent: string, use: string, variables: number[]][];
}

function packEnvironments(agents: SessionHandover): Environments {
  const indexes = new Map<string, number>();
  const variables: Environments['variables'] = [];
  const indexOf = (variable: [string, string]): number => {
    const key = variable.join('=');
    if (!indexes.has(key)) indexes.set(key, variables.push(variable) - 1);
    return indexes.get(key) ?? 0;
  };
  const uses: Environments['uses'] = [];
  for (const [agent, { environments }] of Object.entries(agents)) {
    for (const [use, env] of Object.entries(environments) as [string, Environment | undefined][]) {
      if (env) uses.push([agent, use, Object.entries(env).map(indexOf)]);
    }
  }
  return { variables, uses };
}

function frame(value: unknown): Buffer {
  const json = Buffer.from(JSON.stringify(value));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(json.length);
  return Buffer.concat([length, json]);
}

/** Null if the writer has gone first. */
function readBytes(fd: number, length: number): Buffer | null {
  const bytes = Buffer.alloc(length);
  for (let filled = 0; filled < length;) {
    const count = readSync(fd, bytes, filled, length - filled, null);
    if (count === 0) return null;
    filled += count;
  }
  return bytes;
}

function readFrame(fd: number): unknown {
  const length = readBytes(fd, LENGTH_BYTES)?.readUInt32LE();
  const json = length === undefined ? null : readBytes(fd, length);
  return json && JSON.parse(json.toString());
}

/** How to start the next host, or the keeper that becomes it. The last descriptor is a socket for `message`. */
export function planHandover(
  contents: HandoverContents,
  { cause, crashes }: Pick<Handover, 'cause' | 'crashes'>,
  options: HostOptions,
): { argument: string; stdio: ReturnType<typeof childDescriptors>; message: Buffer } {
  const { hooks, agents } = contents;
  const ofPanes = Object.values(agents).flatMap(({ pane }) => [pane.journal, ...descriptorsOf(pane.pty)]);
  const descriptors = new Set(hooks === null ? ofPanes : [hooks, ...ofPanes]);
  const stdio = childDescriptors(descriptors);
  const handover: Handover = {
    format: HANDOVER_FORMAT,
    cause,
    host: process.pid,
    crashes,
    descriptors: [...descriptors],
    masked: maskedDescriptors(descriptors),
    hooks,
    agents: Object.fromEntries(Object.entries(agents).map(([id, { pane }]) => [id, { pane, environments: {} }])),
  };
  return {
    argument: JSON.stringify({ ...options, attachment: null, handoverFd: stdio.length }),
    stdio: [...stdio, 'pipe'],
    message: Buffer.concat([frame(handover), frame(packEnvironments(agents))]),
  };
}

export function readHandover(fd: number): Handover {
  const handover = readFrame(fd) as Handover | null;
  if (!handover) throw new Refusal('no-handover', 'The last host ended before it had handed anything over.');
  for (const masked of handover.masked) closeSync(masked);
  if (handover.format !== HANDOVER_FORMAT) return handover;
  const { variables = [], uses = [] } = (readFrame(fd) ?? {}) as Partial<Environments>;
  for (const [agent, use, indexes] of uses) {
    const env = Object.fromEntries(indexes.flatMap((index) => variables.slice(index, index + 1)));
    Object.assign(handover.agents[agent]?.environments ?? {}, { [use]: env });
  }
  return handover;
}
