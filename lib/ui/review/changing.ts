// The keys of a review that change something: comments, marks, hunks and turns.
import { Refusal } from '../../errors/refusal';
import { placeOf, promptOf } from '../../protocol/comments';
import type { CallOptions, Result } from '../../session/calls/types';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import { type Line, line, paragraph } from '../chrome/spans';
import { Decision } from '../dialogs/decision';
import { Lookup } from '../dialogs/lookup';
import { Prompt } from '../dialogs/prompt';
import { causeOf } from '../calls/made-call';
import { renumbered, subjectOf } from './comment-rows';
import type { DiffView } from './diff-view';
import { hunkAround, type Row } from './patch-rows';
import type { Review } from './review';
import { rowLines } from './row-text';

// More than a dialog shows at once. A hunk can have thousands.
const PREVIEWED_ROWS = 200;
// One row of a prompt's dialog.
const QUOTED_COLS = 70;

export function askForComment(review: Review, view: DiffView, { file }: Row): void {
  const { workspace, agentId: agent } = review;
  const existing = view.choosesRange ? undefined : view.commentHere;
  const { path, side, from, to, quote } = existing ?? subjectOf(file, view.chosenRows);
  const subject = { path, side, from, to, quote: [...quote] };
  const question = {
    title: `Comment on ${placeOf(subject)}`,
    help: [
      ...quote.map((text) => plainLine(text, QUOTED_COLS)),
      ...(existing ? ['Leave it empty to delete the comment.'] : []),
    ].join('\n'),
    initial: existing?.text,
    multiline: true,
  };
  const save = async (text: string, options: CallOptions): Promise<void> =>
    review.showNotes(
      await workspace.calls.make('comment', { agent, id: existing?.id, comment: { ...subject, text } }, options),
    );
  workspace.open(new Prompt(workspace, question, save));
}

/** What is on screen, and all before it, no longer counts as new. */
export async function markReviewed({ workspace, agentId: agent, shown }: Review): Promise<void> {
  if (shown?.checkpoint) await workspace.calls.make('markReviewed', { agent, checkpoint: shown.checkpoint });
}

export function askToSendComments(review: Review): void {
  const { workspace, agentId: agent } = review;
  // The diff of one turn has the numbers of that time, and any other has those of the files as they are.
  const files = review.shown?.scope === 'turn' ? [] : (review.shown?.view.files ?? []);
  const comments = review.notes.comments.map((comment) => renumbered(comment, files));
  if (comments.length === 0)
    throw new Refusal('no-comments', 'There are no comments to send. Press c on a line for one.');
  workspace.open(
    new Decision(workspace, {
      name: 'send',
      title: `Send ${counted(comments.length, 'comment')} to ${review.agent?.name}?`,
      body: (width) => paragraph(promptOf(comments), width),
      async submit(options) {
        await workspace.calls.makeAndShow(
          'sendComments',
          { agent, comments: comments.map(({ id, from, to }) => ({ id, from, to })) },
          options,
        );
        workspace.close(review);
        markReviewed(review).catch((error: unknown) => workspace.showError(error));
      },
    }),
  );
}

export async function toggleSeen(review: Review, view: DiffView, { file }: Row): Promise<void> {
  const version = view.isSeen(file) ? null : file.version;
  const { workspace, agentId: agent } = review;
  review.showNotes(await workspace.calls.make('markSeen', { agent, path: file.change.path, version }));
  if (version !== null) view.goToNext(1, (row) => row.kind === 'file' && !view.isSeen(row.file));
}

export function askToRevertHunk(review: Review, row: Row): void {
  const { workspace, agentId: agent, shown } = review;
  const rows = hunkAround(row);
  if (rows.length === 0) throw new Refusal('no-hunk', 'Move to a line of the hunk that you want to revert.');
  const { path } = row.file.change;
  const scope = shown?.turn ? { turn: shown.turn.number } : review.scope;
  const hunk = { path, file: row.file.header, hunk: rows.map(({ text }) => text).join('\n') };
  const changed = rows.filter(({ kind }) => kind === 'added' || kind === 'removed').slice(0, PREVIEWED_ROWS);
  workspace.open(
    new Decision(workspace, {
      name: 'revert',
      title: `Revert this hunk of ${path}?`,
      body: (width) => changed.flatMap((each) => rowLines(each, width, null).map((spans) => line(...spans))),
      async submit(options) {
        await workspace.calls.makeAndShow('revertHunk', { agent, ...scope, ...hunk }, options);
        review.read();
      },
    }),
  );
}

export async function putHunkBack(review: Review): Promise<void> {
  await review.workspace.calls.makeAndShow('putHunkBack', { agent: review.agentId });
  review.read();
}

interface Plan extends Result<'undo'> {
  /** Why it may take back too much or too little. */
  doubts: string | null;
}

function planLines({ turn, files, kept, leftOut, doubts }: Plan, width: number): Line[] {
  const notes = [
    doubts,
    kept.length > 0 && `Left alone, as someone else's: ${kept.map(({ path }) => path).join(', ')}`,
    leftOut.length > 0 && `Ignored or large, so they stay as they are: ${leftOut.join(', ')}`,
  ];
  return [
    line([`Turn ${turn}, in ${counted(files.length, 'file')}. Commits stay as they are.`, 'strong']),
    ...notes.flatMap((note) => (note ? paragraph(note, width, 'attention') : [])),
    line(),
    ...files.map(({ path, action }) => line([action.padEnd(10), 'muted'], [path])),
  ];
}

/** The turn that is shown, or else the one that the shell's command would take. */
export function askToRestoreTurn(review: Review, call: 'undo' | 'redo'): void {
  const { workspace, agentId: agent } = review;
  const order = { agent, turn: review.shown?.turn?.number, dryRun: true };
  const plan = new Lookup<Plan>(workspace);
  plan.start(async (options) => {
    try {
      return { ...(await workspace.calls.make(call, order, options)), doubts: null };
    } catch (error) {
      const cause = causeOf(error);
      if (!(cause instanceof Refusal) || cause.code !== 'undo-needs-force') throw error;
      const doubts = cause.message.replace(' Nothing was changed.', '');
      return { ...(await workspace.calls.make(call, { ...order, force: true }, options)), doubts };
    }
  });
  workspace.open(
    new Decision(workspace, {
      name: call,
      title: `${call === 'undo' ? 'Undo' : 'Redo'} a turn of ${review.agent?.name}?`,
      body: (width) => (plan.value ? planLines(plan.value, width) : plan.lines(width)),
      isReady: () => plan.value !== null,
      async submit(options) {
        await workspace.calls.makeAndShow(
          call,
          { agent, turn: plan.value?.turn, force: plan.value?.doubts !== null },
          options,
        );
        review.read();
      },
      onClose: () => plan.cancel(),
    }),
  );
}
