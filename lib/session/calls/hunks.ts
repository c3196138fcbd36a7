// Taking one hunk of a review out of the agent's files, and putting it back.
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { complaint, type Git } from '../../git/git';
import { patchOfHunk } from '../../git/hunks';
import { replaceFile } from '../../store/write-file';
import type { Agent } from '../agent/agent';
import type { Session } from '../session';
import { patchAsBytes, withComparison } from '../turns/comparison';
import { refuseInTurn } from '../turns/undo';
import { defineCall, oneAgent } from './call';
import { checkScope, scopeArgs } from './review';
import { accessFor } from './worktrees';

const savedHunk = z.object({ top: z.string(), path: z.string(), patch: z.string() });

/** Each reverted hunk is a file there, named for its time, until it is put back or the agent is removed. */
function revertedFolder({ services }: Session, { id }: Agent): string {
  return join(services.paths.agents, id, 'reverted');
}

async function applyPatch(git: Git, patch: Buffer, flags: string[]): Promise<void> {
  // Files only: the user's settings must not make it refuse or mend the white space.
  const strict = git.uncancellable().configured({ 'apply.whitespace': 'nowarn', 'apply.ignoreWhitespace': 'no' });
  const result = await strict.withInput(patch).attempt('apply', ...flags, '-');
  if (result.code === 0) return;
  throw new Refusal(
    'hunk-has-changed',
    `Those lines have changed since, so nothing was changed.\n${complaint(result)}`,
  );
}

export const revertHunk = defineCall({
  args: z.strictObject({ ...scopeArgs, path: z.string(), file: z.string(), hunk: z.string() }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['rm'],
  async run(args, context) {
    checkScope(args);
    const { session } = context;
    const { path } = args;
    const target = session.find(args.agent);
    const access = accessFor(context);
    refuseInTurn(target);
    const { top, patch } = await withComparison(target, args, session.turns, access, async (comparison) => ({
      top: comparison.top,
      patch: patchOfHunk(await patchAsBytes(comparison, false), args.file, args.hunk),
    }));
    if (!patch) throw new Refusal('hunk-has-changed', 'That hunk is no longer in the diff, so nothing was changed.');
    await target.typing.run(async () => {
      const folder = revertedFolder(session, target);
      const kept = join(folder, `${Date.now()}.json`);
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await replaceFile(kept, JSON.stringify({ top, path, patch: patch.toString('latin1') }));
      try {
        refuseInTurn(target);
        await applyPatch(access.gitIn(top), patch, ['--reverse']);
      } catch (error) {
        await rm(kept);
        throw error;
      }
      target.apply({ type: 'hunk-restored', path });
    });
    await session.git.refresh(target);
    return { path };
  },
});

/** The one that was reverted last. */
export const putHunkBack = defineCall({
  args: oneAgent,
  effect: 'changes',
  runsProgram: true,
  needs: () => ['rm'],
  async run({ agent }, context) {
    const { session } = context;
    const target = session.find(agent);
    const folder = revertedFolder(session, target);
    refuseInTurn(target);
    const result = await target.typing.run(async () => {
      const latest = (await readdir(folder).catch(() => []))
        .filter((name) => name.endsWith('.json'))
        .sort()
        .at(-1);
      if (!latest) throw new Refusal('nothing-to-undo', `No hunk of ${target.name} has been reverted.`);
      const { top, path, patch } = savedHunk.parse(JSON.parse(await readFile(join(folder, latest), 'utf8')));
      await applyPatch(accessFor(context).gitIn(top), Buffer.from(patch, 'latin1'), []);
      await rm(join(folder, latest));
      target.apply({ type: 'hunk-restored', path });
      return { path };
    });
    await session.git.refresh(target);
    return result;
  },
});
