// What the project's file asks for, set against the agents that there are. It is pure, and changes nothing.
import { basename } from 'node:path';
import type { ProjectSettings } from '../../config/types';
import { slug } from '../../git/records';
import { LIMITS } from '../../protocol/limits';
import { commandText } from '../../text/shell';
import type { AgentOrder } from '../agent/new-agent';
import type { AgentRecord } from '../agent/record';

/** One agent or service that should be there. */
export type Wish = AgentOrder & { name: string; cwd: string; declared: { table: string; folder: string } };

export interface Step {
  name: string;
  /** A CLI's kind, or `service`. */
  kind: string;
  /** `start` is for one that is there and does not run. It gets no prompt. */
  action: 'create' | 'start' | 'none';
  /** The command of a service. */
  command: string | null;
  /** Why it could not be started. */
  error: string | null;
  /** A service that still runs the command of an earlier file. */
  outdated: boolean;
}

function serviceWish({ name, command }: ProjectSettings['services'][number], folder: string, paneName: string): Wish {
  const declared = { table: `services.${name}`, folder };
  return { kind: 'command', service: true, args: command, name: paneName, cwd: folder, declared };
}

export function wishesOfCheckout({ services, agents }: ProjectSettings, top: string): Wish[] {
  const agentWishes = agents.map(({ name, cli, prompt, model, worktree }) => ({
    kind: cli,
    name,
    cwd: top,
    prompt: prompt ?? undefined,
    model: model ?? undefined,
    worktree: worktree ? {} : undefined,
    declared: { table: `agents.${name}`, folder: top },
  }));
  // The agents come first, so that in an empty session theirs is the tab that shows.
  return [...agentWishes, ...services.map((service) => serviceWish(service, top, service.name))];
}

export function wishesOfWorktree({ services }: ProjectSettings, owner: string, path: string): Wish[] {
  return services
    .filter(({ worktrees }) => worktrees)
    .map((service) => serviceWish(service, path, `${service.name}-${owner}`));
}

/** The one that was started for it, under any name, or else one like it that the user has started there by hand. */
export function recordFor(wish: Wish, records: AgentRecord[]): AgentRecord | undefined {
  const { table, folder } = wish.declared;
  const isDeclared = ({ service: { declared } }: AgentRecord): boolean =>
    declared?.table === table && declared.folder === folder;
  const isAlike = ({ identity, checkout, service }: AgentRecord): boolean => {
    const isThere = `${identity.cwd}/`.startsWith(`${folder}/`) || checkout.worktree?.checkout === folder;
    const isSameSort = (identity.kind === 'command') === (wish.kind === 'command') && identity.kind !== 'shell';
    return identity.name === wish.name && service.declared === null && isThere && isSameSort;
  };
  return records.find(isDeclared) ?? records.find(isAlike);
}

/** Two repositories may both have a `web`. The second gets the name of its folder too. */
function freeName({ name, declared }: Wish, taken: string[]): string {
  const folder = slug(basename(declared.folder));
  for (let number = 0; ; number++) {
    const counter = number > 1 ? `-${number}` : '';
    const stem = [...(number === 0 ? name : `${name}-${folder}`)].slice(0, LIMITS.nameLength - counter.length);
    const candidate = stem.join('').trimEnd() + counter;
    if (!taken.includes(candidate)) return candidate;
  }
}

export function stepFor(wish: Wish, records: AgentRecord[], isDown: (record: AgentRecord) => boolean): Step {
  const command = wish.service ? commandText(wish.args ?? []) : null;
  const step = { kind: wish.service ? 'service' : wish.kind, command, error: null, outdated: false };
  const record = recordFor(wish, records);
  if (record) return { name: record.identity.name, action: isDown(record) ? 'start' : 'none', ...step };
  const taken = records.flatMap(({ identity }) => [identity.name, identity.id]);
  return { name: freeName(wish, taken), action: 'create', ...step };
}
