import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Sandbox, sandbox } from './sandbox';

/** A sandbox whose `claude` is the stand-in. */
export function standInSandbox(env?: Record<string, string>): Sandbox {
  const box = sandbox(env);
  box.script('claude', `exec '${process.execPath}' '${join(import.meta.dirname, 'stand-in-claude.mjs')}' "$@"`);
  return box;
}

/** How each stand-in was started, in order. */
export function launches(box: Sandbox): { pid: number; args: string[]; cwd: string; env: Record<string, string> }[] {
  return box
    .read(join(box.home, 'launches.jsonl'))
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** One whole turn, giving its final message. */
export async function turn(box: Sandbox, agent: string, prompt: string): Promise<string> {
  await box.nsq('send', agent, prompt);
  await box.nsq('wait', agent);
  return box.nsq('last', agent);
}

/** Where an agent's hooks go, read from its layer as its curl does. */
export function hookAddress(box: Sandbox, id: string): { url: string; secret: string } {
  const [, url, secret] = /url = "(.*)"[^]*Bearer (\w+)/.exec(box.read(join(box.paths().layers, id, 'curl.conf')));
  return { url, secret };
}

export { isRunning } from './processes';

export function filesUnder(folder: string): { path: string; text: string }[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && !path.endsWith('.tmp'))
    .map((path) => ({ path, text: readFileSync(path, 'utf8') }));
}
