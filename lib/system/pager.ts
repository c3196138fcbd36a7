import { findExecutable } from './executables';

/** The user's pager, as a line for `sh -c`. Null if they have none. */
export async function pagerCommand(env: NodeJS.ProcessEnv): Promise<string | null> {
  if (env.PAGER && env.PAGER !== 'cat') return env.PAGER;
  for (const pager of ['less', 'more']) if (await findExecutable(pager, env.PATH, '/')) return pager;
  return null;
}
