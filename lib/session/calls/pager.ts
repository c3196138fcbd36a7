import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import type { SessionPaths } from '../../protocol/paths';
import type { Caller, Program } from '../../protocol/program';
import { pagerCommand } from '../../system/pager';
import { PRIVATE_FILE } from '../../system/private-folder';
import { colourDiff } from '../../text/diff-colours';
import { plainText } from '../../text/plain';
import { historyOf } from '../conversations/reading';
import { inheritedEnvironment } from '../launch/environment';
import { patchAsText, withComparison } from '../turns/comparison';
import { defineCall, nothingGuarded } from './call';
import { accessFor } from './worktrees';

let pages = 0;

/** The text's file is gone as soon as the program starts. */
async function pagerProgram(text: string, caller: Caller, paths: SessionPaths): Promise<Program> {
  const command = await pagerCommand(caller.env);
  if (!command) throw new Refusal('no-pager', 'No pager was found. Install less, or set PAGER.');
  const file = join(paths.folder, `page-${++pages}.txt`);
  await writeFile(file, text, { mode: PRIVATE_FILE });
  return {
    file: '/bin/sh',
    args: ['-c', `exec <"$1"; rm -f "$1"; ${command}`, 'sh', file],
    cwd: paths.folder,
    // With -F less would leave at once after a short text, and its popup with it.
    env: { ...inheritedEnvironment(caller.env), LESS: `${caller.env.LESS ?? ''} -R -+F` },
  };
}

/** The program that shows an agent's history or diff in the caller's pager. */
export const pager = defineCall({
  args: z.strictObject({ agent: z.string(), subject: z.enum(['history', 'diff']) }),
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run({ agent, subject }, context) {
    const { session, caller } = context;
    const target = session.find(agent);
    const text =
      subject === 'diff'
        ? colourDiff(
            await withComparison(target, {}, session.turns, accessFor(context), (found) => patchAsText(found, false)),
          )
        : plainText(await historyOf(target, caller, session.services));
    if (text === '') {
      throw new Refusal(
        'nothing-to-show',
        `${target.name} has no ${subject === 'diff' ? 'changes' : subject} to show.`,
      );
    }
    return pagerProgram(text, caller, session.services.paths);
  },
});
