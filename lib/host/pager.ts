import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import type { SessionPaths } from '../protocol/paths';
import type { Caller, Program } from '../protocol/program';
import { inheritedEnvironment } from '../session/environment';
import { pagerCommand } from '../system/pager';
import { PRIVATE_FILE } from '../system/private-folder';

let pages = 0;

/** A program that shows the text in the caller's pager. The text's file is gone as soon as that starts. */
export async function pagerProgram(text: string, caller: Caller, paths: SessionPaths): Promise<Program> {
  const pager = await pagerCommand(caller.env);
  if (!pager) throw new Refusal('no-pager', 'No pager was found. Install less, or set PAGER.');
  const file = join(paths.folder, `page-${++pages}.txt`);
  await writeFile(file, text, { mode: PRIVATE_FILE });
  return {
    file: '/bin/sh',
    args: ['-c', `exec <"$1"; rm -f "$1"; ${pager}`, 'sh', file],
    cwd: paths.folder,
    // With -F less would leave at once after a short text, and its popup with it.
    env: { ...inheritedEnvironment(caller.env), LESS: `${caller.env.LESS ?? ''} -R -+F` },
  };
}
