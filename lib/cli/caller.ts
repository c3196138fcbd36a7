import { delimiter } from 'node:path';
import type { Caller, Environment } from '../protocol/program';

/** `npm start` moves to the checkout and adds variables that would follow the user into every pane, and break nvm. */
function withoutNpm(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !/^(npm_\w+|INIT_CWD|NODE|COLOR)$/.test(name));
  const folders = env.PATH?.split(delimiter) ?? [];
  // npm puts its own folders first, and this one last of them.
  const path = folders.slice(folders.findIndex((folder) => folder.endsWith('node-gyp-bin')) + 1).join(delimiter);
  return { ...Object.fromEntries(kept), PATH: path };
}

function folder(): string {
  try {
    return process.cwd();
  } catch {
    // It has been deleted, as a worktree is. That matters only to a new agent, but yargs would not load in it.
    process.chdir('/');
    return process.env.PWD ?? '/';
  }
}

const FOLDER = folder();

/** This command's environment and folder, as the user's shell had them. */
export function currentCaller(): Caller {
  const env = { ...process.env } as Environment;
  const byNpmStart = env.npm_package_name === 'nsq' && env.npm_lifecycle_event === 'start';
  return byNpmStart ? { env: withoutNpm(env), cwd: env.INIT_CWD ?? FOLDER } : { env, cwd: FOLDER };
}
