// Looking at an agent's turns, and at what it changed.
import * as z from 'zod/mini';
import { Refusal, wrongUsage } from '../../errors/refusal';
import { isCheckpoint } from '../../git/checkpoints/checkpoint';
import type { FileChange } from '../../protocol/turns';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import type { NamedWorktree } from '../checkout/access';
import { checkpointIsGone, describeEntry } from '../turns/choice';
import {
  checkpointNow,
  type Comparison,
  patchAsText,
  streamPatch,
  withComparison,
  withWorkOf,
} from '../turns/comparison';
import type { SessionTurns } from '../turns/session-turns';
import { count, defineCall, nothingGuarded, oneAgent, optionalFlag, optionalText } from './call';
import { accessFor, leftOverNamed } from './worktrees';

export const optionalTurn = z.optional(z.union([count, z.literal('last')]));

interface Changes extends Pick<Comparison, 'scope' | 'top' | 'checkpoint'> {
  turn: ReturnType<typeof describeEntry> | null;
  files: FileChange[];
  patch: string | null;
}

export const scopeArgs = { agent: z.string(), turn: optionalTurn, since: optionalText };

function checkCheckpoint(text: string): void {
  if (!isCheckpoint(text))
    throw wrongUsage(`"${plainLine(text, 90)}" is not a checkpoint. An undo or a redo prints one.`);
}

export function checkScope({ turn, since }: { turn?: unknown; since?: string }): void {
  if (since === undefined) return;
  if (turn !== undefined) throw wrongUsage('Ask for one turn or for what is new since a checkpoint, and not for both.');
  if (since !== 'review') checkCheckpoint(since);
}

/** The turns and the review of a worktree that is left over have gone with its agent. */
function whole(leftOver: NamedWorktree, { turn, since }: { turn?: unknown; since?: string }): NamedWorktree {
  if (turn === undefined && since === undefined) return leftOver;
  throw new Refusal('no-turns-kept', `${leftOver.name} has no agent any more, so only its whole diff can be shown.`);
}

/** Null where there are none, and where `since` leads to a comparison of checkpoints, which takes its own. */
async function checkpointForEverything(all: SessionTurns, agent: Agent, since?: string): Promise<string | null> {
  const recorder = await all.of(agent);
  if (since === 'review' ? recorder.ledger.reviewed : since) return null;
  const take = async (): Promise<string> => checkpointNow(all, recorder, await all.folders.topOf(agent));
  return take().catch(() => null);
}

/** Oldest first. */
export const turns = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  async run({ agent }, { session }) {
    const target = session.find(agent);
    return session.usage.ofTurns(target, (await session.turns.of(target)).ledger.turns.map(describeEntry));
  },
});

/** A patch that `git apply` takes. A client that takes bytes gets it that way, and the result is empty. */
export const diff = defineCall({
  args: z.strictObject(scopeArgs),
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run(args, context) {
    checkScope(args);
    const { session, output } = context;
    const handOver = async (comparison: Comparison): Promise<string> => {
      if (!output) return patchAsText(comparison, true);
      await streamPatch(comparison, true, output);
      return '';
    };
    const leftOver = await leftOverNamed(args.agent, context);
    if (leftOver) return withWorkOf(whole(leftOver, args), accessFor(context), handOver);
    const target = session.find(args.agent);
    session.git.lookSoon(target);
    return withComparison(target, args, session.turns, accessFor(context), handOver);
  },
});

/**
 * The same changes as data: each file with its size and, with `patch`, a patch for reading, in the same order.
 * `checkpoint` is the newer side, which `markReviewed` and `since` take. For everything it is taken only with `patch`,
 * and it is null where there are no checkpoints.
 */
export const changes = defineCall({
  args: z.strictObject({ ...scopeArgs, patch: optionalFlag }),
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run(args, context) {
    checkScope(args);
    const describe = async (comparison: Comparison, now: string | null = null): Promise<Changes> => ({
      scope: comparison.scope,
      top: comparison.top,
      turn: comparison.turn && describeEntry(comparison.turn),
      checkpoint: comparison.checkpoint ?? now,
      files: await comparison.files(),
      patch: args.patch ? await patchAsText(comparison, false) : null,
    });
    const leftOver = await leftOverNamed(args.agent, context);
    if (leftOver) return withWorkOf(whole(leftOver, args), accessFor(context), describe);
    const { turns: all } = context.session;
    const target = context.session.find(args.agent);
    // First, so that a change which this diff misses counts as new since the review.
    const now = args.patch && args.turn === undefined ? await checkpointForEverything(all, target, args.since) : null;
    return withComparison(target, args, all, accessFor(context), (comparison) => describe(comparison, now));
  },
});

/** From now on `since: "review"` starts at that checkpoint. Like a key, it says what the user has seen. */
export const markReviewed = defineCall({
  args: z.strictObject({ agent: z.string(), checkpoint: z.string() }),
  effect: 'changes',
  needs: () => ['keys'],
  async run({ agent, checkpoint }, { session }) {
    checkCheckpoint(checkpoint);
    const { store } = session.turns;
    const { ledger } = await session.turns.of(session.find(agent));
    await store.using(async () => {
      if ((await store.present([checkpoint])).length === 0) throw checkpointIsGone();
      ledger.markReviewed(checkpoint);
    });
    await ledger.saver.flush();
    return null;
  },
});
