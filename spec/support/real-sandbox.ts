import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type RealCli, scratchHome } from './clis';
import { ModelServer } from './model/server';
import { Sandbox } from './sandbox';

/** A sandbox whose project is a repository, with these real CLIs on PATH and a scripted model behind them. */
export async function realSandbox(clis: RealCli[], settings?: object): Promise<{ box: Sandbox; model: ModelServer }> {
  const model = await ModelServer.start();
  const box = new Sandbox();
  box.defer(() => model.close());
  execFileSync('git', ['init', '-q', '-b', 'main'], { cwd: box.project, env: box.env });
  const env = scratchHome(clis, { home: box.home, projects: [box.project], modelUrl: model.url, settings });
  Object.assign(box.env, env, { PATH: `${box.bin}:${env.PATH}` });
  // Codex runs commands in a login shell, which starts from the system's PATH.
  box.write(join(box.home, '.profile'), `PATH='${box.env.PATH}'\n`);
  return { box, model };
}
