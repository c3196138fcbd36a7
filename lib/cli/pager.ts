import { runOnTerminal } from '../system/jobs';
import { pagerCommand } from '../system/pager';
import { write } from './output';

/** Shows text, which must be safe to print, in the user's pager. */
export async function page(text: string): Promise<void> {
  const pager = await pagerCommand(process.env);
  if (!pager || text === '') return write(text);
  // Ctrl+C is the pager's to handle.
  process.on('SIGINT', () => undefined);
  const env = { ...process.env, LESS: `${process.env.LESS ?? '-F -X'} -R` };
  await runOnTerminal({ file: '/bin/sh', args: ['-c', pager], cwd: '.', env }, text);
}
