import * as z from 'zod/mini';
import { listed } from '../../git/files';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import { shellWord } from '../../text/shell';
import { type Undone, undoTurn } from '../turns/undo';
import { type CallDefinition, defineCall, optionalFlag } from './call';
import { optionalTurn } from './review';

const undoArgs = z.strictObject({ agent: z.string(), turn: optionalTurn, dryRun: optionalFlag, force: optionalFlag });

function summaryOf({ name, turn, undoes, dryRun, files, kept, leftOut, saved }: Undone): string {
  const [planned, done] = undoes ? ['Would undo', 'Undid'] : ['Would redo', 'Redid'];
  const lines = [
    `${dryRun ? planned : done} turn ${turn} of ${name}, in ${counted(files.length, 'file')}.`,
    ...files.map(({ path, action }) => `  ${action.padEnd(8)}  ${plainLine(path)}`),
  ];
  if (kept.length > 0) {
    lines.push(`Left alone, as someone else's: ${listed(kept.map(({ path, agent }) => `${path} (${agent})`))}.`);
  }
  if (leftOut.length > 0)
    lines.push(`Left as they are, being ignored or large, though the turn may have changed them: ${listed(leftOut)}.`);
  if (saved !== null && undoes) lines.push(`\`nsq redo ${shellWord(name)}\` puts the changes back.`);
  return lines.join('\n');
}

function restoringCall(undoes: boolean): CallDefinition<typeof undoArgs, Undone, false> {
  return defineCall({
    args: undoArgs,
    effect: 'changes',
    needs: ({ dryRun }) => [!dryRun && 'rm'],
    async run({ agent, ...order }, { session }) {
      const target = session.find(agent);
      const result = await undoTurn(session.turns, target, { ...order, undoes });
      await session.git.refresh(target);
      return result;
    },
    message: summaryOf,
  });
}

/** By default the last turn that changed anything. */
export const undo = restoringCall(true);

/** By default the turn that was undone last. */
export const redo = restoringCall(false);
