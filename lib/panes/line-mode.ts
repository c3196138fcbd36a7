import { runJob } from '../system/jobs';

const TIMEOUT_MS = 5000;

/** Whether the kernel gathers that terminal's input into lines. Node cannot read a terminal's settings itself. */
export async function isInLineMode(terminal: string): Promise<boolean> {
  const args = [process.platform === 'darwin' ? '-f' : '-F', terminal, '-a'];
  const job = { file: 'stty', args, cwd: '/', env: { PATH: '/usr/bin:/bin' }, timeoutMs: TIMEOUT_MS };
  const result = await runJob(job).catch(() => null);
  return /\sicanon\b/.test(result?.stdout.toString() ?? '');
}
