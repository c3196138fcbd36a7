import { findExecutable } from './executables';

/** The user's pager, as a line for `sh -c`. Null if they have none. */
export function pagerCommand(env: NodeJS.ProcessEnv): string | null {
  if (env.PAGER && env.PAGER !== 'cat') return env.PAGER;
  return ['less', 'more'].find((pager) => findExecutable(pager, env.PATH, '/')) ?? null;
}
