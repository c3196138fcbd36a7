import type { HookAddress } from '../agents/adapter';
import type { Config } from '../config/types';
import type { Scope } from '../lifetime/scope';
import type { HookHandler } from '../protocol/hooks';
import type { SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import type { SshAgentLink } from './launch/ssh-agent-link';

/** What the host gives a session. */
export interface SessionServices {
  readonly paths: SessionPaths;
  /** Changes in place when the user's file does. */
  readonly config: Config;
  readonly sshAgent: SshAgentLink;
  /** An address for one launch's hooks, good until the scope closes. */
  openHooks(handler: HookHandler, scope: Scope): Promise<HookAddress>;
  /** The same, for an address that the last host gave out. */
  reopenHooks(address: HookAddress, handler: HookHandler, scope: Scope): void;
  /** Whether another host may follow this one while the agents run. */
  readonly canBeTakenOver: boolean;
  /** Resolves to false if another host has taken the session's folder, so that nothing may be written there. */
  ownsFolder(): Promise<boolean>;
  log(error: unknown): void;
}

/** Work that runs programs for a caller, and may take a while. */
export interface Work {
  readonly caller: Caller;
  /** Aborts when the caller cancels, or the session shuts down. */
  readonly signal: AbortSignal;
  /** Shows the caller a line or more while they wait. */
  readonly progress: (text: string) => void;
  /** Hands the caller bytes for its standard output, and resolves when it can take more. Not every caller takes them. */
  readonly output?: (bytes: Buffer) => Promise<void>;
}
