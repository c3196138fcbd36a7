import type { Environment } from '../protocol/program';
import { runJob, runOnTerminal } from '../system/jobs';
import { pagerCommand } from '../system/pager';
import { write } from './output';

const GIT_TIMEOUT_MS = 5000;

async function pageWith(pager: string | null, text: string): Promise<void> {
  if (!pager || text === '') return write(text);
  // Ctrl+C is the pager's to handle.
  process.on('SIGINT', () => undefined);
  const env = { LV: '-c', ...process.env, LESS: `${process.env.LESS ?? '-F -X'} -R` };
  await runOnTerminal({ file: '/bin/sh', args: ['-c', pager], cwd: '.', env }, text);
}

/** Shows text, which must be safe to print, in the user's pager. */
export async function page(text: string): Promise<void> {
  await pageWith(await pagerCommand(process.env), text);
}

async function gitSetting(key: string): Promise<string | null> {
  const job = { file: 'git', args: ['config', key], cwd: process.cwd(), env: process.env as Environment };
  const result = await runJob({ ...job, timeoutMs: GIT_TIMEOUT_MS }).catch(() => null);
  return result?.code === 0 ? result.stdout.toString().replace(/\n$/, '') : null;
}

/** The pager that `git diff` would use in this folder. Null is none. */
async function gitPager(): Promise<string | null> {
  const [forDiff, general] = await Promise.all([gitSetting('pager.diff'), gitSetting('core.pager')]);
  if (forDiff !== null && /^(false|no|off|0)$/i.test(forDiff)) return null;
  const named = forDiff !== null && !/^(true|yes|on|1|)$/i.test(forDiff) ? forDiff : general;
  const pager = process.env.GIT_PAGER ?? named ?? process.env.PAGER ?? (await pagerCommand(process.env));
  return pager === 'cat' ? null : pager;
}

export async function pageLikeGit(patch: string): Promise<void> {
  await pageWith(await gitPager(), patch);
}
