import { spawnSync } from 'node:child_process';
import { pagerCommand } from '../system/pager';
import { write } from './output';

/** Shows text, which must be safe to print, in the user's pager. */
export function page(text: string): void {
  const pager = pagerCommand(process.env);
  if (!pager || text === '') return write(text);
  // Ctrl+C is the pager's to handle.
  process.on('SIGINT', () => undefined);
  const env = { ...process.env, LESS: `${process.env.LESS ?? '-F -X'} -R` };
  spawnSync('/bin/sh', ['-c', pager], { input: text, env, stdio: ['pipe', 'inherit', 'inherit'] });
}
