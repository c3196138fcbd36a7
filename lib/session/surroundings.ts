import type { HookAddress } from '../agents/adapter';
import type { Config } from '../config/types';
import type { Scope } from '../lifetime/scope';
import type { SessionPaths } from '../protocol/paths';

/** What the host gives a session. */
export interface Surroundings {
  readonly paths: SessionPaths;
  /** Changes in place when the user's file does. */
  readonly config: Config;
  /** An address for one launch's hooks, good until the scope closes. */
  openHooks(
    handler: (payload: unknown, gone: AbortSignal) => Promise<object> | object,
    scope: Scope,
  ): Promise<HookAddress>;
  log(error: unknown): void;
}
