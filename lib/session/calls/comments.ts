// The user's notes in a review. Like keys, they speak for the user, so an agent may not write them.
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { commentFields, promptOf } from '../../protocol/comments';
import { LIMITS } from '../../protocol/limits';
import type { Agent } from '../agent/agent';
import { cleanPrompt } from '../agent/typing';
import { defineCall, nothingGuarded, oneAgent } from './call';
import { needsToReach } from './guard';
import { queueForAll } from './prompts';

const notesOf = ({ record }: Agent): Agent['record']['review'] => record.review;

export const reviewNotes = defineCall({
  args: oneAgent,
  effect: 'reads',
  needs: nothingGuarded,
  run: ({ agent }, { session }) => notesOf(session.find(agent)),
});

/** Adds a comment, or replaces the one with that id. One with no text is dropped. */
export const comment = defineCall({
  args: z.strictObject({ agent: z.string(), id: z.optional(z.int()), comment: z.strictObject(commentFields) }),
  effect: 'changes',
  needs: () => ['keys'],
  run({ agent, id = null, comment: written }, { session }) {
    const target = session.find(agent);
    if (written.text.trim() === '') {
      target.apply({ type: 'comments-dropped', ids: id === null ? [] : [id] });
      return notesOf(target);
    }
    if (id === null && notesOf(target).comments.length >= LIMITS.comments) {
      throw new Refusal(
        'too-many-comments',
        `There are ${LIMITS.comments} comments, which is the limit. Send them first.`,
      );
    }
    target.apply({ type: 'commented', comment: { ...written, text: cleanPrompt(written.text) }, id });
    return notesOf(target);
  },
});

export const markSeen = defineCall({
  args: z.strictObject({ agent: z.string(), path: z.string(), version: z.nullable(z.string()) }),
  effect: 'changes',
  needs: () => ['keys'],
  run({ agent, path, version }, { session }) {
    const target = session.find(agent);
    target.apply({ type: 'file-seen', path, version });
    return notesOf(target);
  },
});

/**
 * Those comments become one queued prompt, each with the lines that it has by now. That is one change of the record, so a
 * crash leaves either them or it.
 */
export const sendComments = defineCall({
  args: z.strictObject({
    agent: z.string(),
    comments: z.array(z.strictObject({ id: z.int(), from: z.int(), to: z.int() })),
  }),
  effect: 'changes',
  needs: ({ agent }, { session }) => ['keys', needsToReach(session.find(agent))],
  run({ agent, comments: places }, { session }) {
    const target = session.find(agent);
    const comments = notesOf(target).comments.flatMap((saved) => {
      const place = places.find(({ id }) => id === saved.id);
      return place ? { ...saved, ...place } : [];
    });
    if (comments.length === 0) throw new Refusal('no-comments', `There are no comments for ${target.name}.`);
    if (!target.cli) {
      throw new Refusal('not-an-agent-cli', `No agent CLI runs in ${target.name} to take them. The comments are kept.`);
    }
    const queued = queueForAll([target], cleanPrompt(promptOf(comments)));
    target.apply({ type: 'comments-dropped', ids: comments.map(({ id }) => id) });
    return { sent: [], queued };
  },
});
