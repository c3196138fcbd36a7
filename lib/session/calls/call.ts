import * as z from 'zod/mini';
import type { Guarded } from '../../config/types';
import { wrongUsage } from '../../errors/refusal';
import type { Agent } from '../agent/agent';
import type { Work } from '../services';
import type { Session } from '../session';

/** What a call may ask of the host around the session. */
export interface HostControls {
  /** Resolves once every saved agent that is due has been launched. */
  resume(): Promise<void>;
  shutDown(): Promise<void>;
  /** Hands the session to the host that this command starts, and exits. It comes back only with a refusal. */
  reload(command: string[], asker: Pick<CallContext, 'signal' | 'progress'>): Promise<never>;
  /** In the terminal that was last typed in. */
  focus(agentId: string): void;
  /** The agents that are typed to by a terminal which a change of the layout would take elsewhere. */
  focusedAgents(): string[];
  /** Resolves to how many terminals there were. */
  detachAll(): Promise<number>;
}

/** A viewer is a read-only terminal. An agent is an agent CLI that runs nsq, and a guest is one in a shell pane. */
export type Role = 'user' | 'agent' | 'guest' | 'viewer';

export interface CallContext {
  readonly session: Session;
  readonly host: HostControls;
  readonly role: Role;
  readonly frontEnd: 'shell' | 'workspace';
  /** Aborts when the caller cancels, or goes away. */
  readonly signal: AbortSignal;
  readonly progress: Work['progress'];
}

/** All that nsq needs to know of one call. */
export interface CallDefinition<Schema extends z.ZodMiniObject, Result, RunsProgram extends boolean> {
  /** A strict object, so that an option which this host does not know is refused and not skipped. */
  args: Schema;
  /** Only `reads` is open to a viewer. The others return once the state is saved, and `launches` needs a good config. */
  effect: 'reads' | 'changes' | 'launches';
  /** Only such a call is given the caller's environment and folder. It is cancelled when the session shuts down. */
  runsProgram?: RunsProgram;
  /** What `[security]` must allow before an agent may make this call. */
  needs(args: z.infer<Schema>, context: CallContext): (Guarded | false)[];
  run(
    args: z.infer<Schema>,
    context: RunsProgram extends true ? CallContext & Work : CallContext,
  ): Result | Promise<Result>;
  /** Words the result for a shell. A client on the socket gets it beside the data, and the workspace has its own words. */
  message?(result: Result): string;
}

export function defineCall<Schema extends z.ZodMiniObject, Result, RunsProgram extends boolean = false>(
  definition: CallDefinition<Schema, Result, RunsProgram>,
): CallDefinition<Schema, Result, RunsProgram> {
  return definition;
}

/** For `needs`: an agent may make this call freely. */
export const nothingGuarded = (): Guarded[] => [];

export const optionalText = z.optional(z.string());
export const optionalFlag = z.optional(z.boolean());
export const words = z.array(z.string());
export const count = z.int().check(z.positive());
export const noArgs = z.strictObject({});
export const oneAgent = z.strictObject({ agent: z.string() });

export function findAll(session: Session, names: string[]): Agent[] {
  if (names.length === 0) throw wrongUsage('No agent was named.', 'no-agent-named');
  return [...new Set(names.map((name) => session.find(name)))];
}
