// Every key of a review. Its help is made from this table.
import { Refusal } from '../../errors/refusal';
import type { AgentInfo } from '../../protocol/agent-info';
import { landWork } from '../actions/git-actions';
import { line } from '../chrome/spans';
import { openCheck } from '../dialogs/check';
import { Prompt } from '../dialogs/prompt';
import { Reference } from '../dialogs/reference';
import { keyLabel } from '../input/keymap';
import type { Workspace } from '../workspace';
import {
  askForComment,
  askToRestoreTurn,
  askToRevertHunk,
  askToSendComments,
  markReviewed,
  putHunkBack,
  toggleSeen,
} from './changing';
import type { DiffView } from './diff-view';
import type { Row } from './patch-rows';
import { Review } from './review';
import { Rivals } from './rivals';

interface ReviewKey {
  /** Keys in pairs go forwards and backwards, which `run` is told. */
  keys: string[];
  help: string;
  /** A read-only terminal lacks it. */
  changes?: true;
  run(review: Review, direction: 1 | -1): unknown;
}

type RowAction = (review: Review, view: DiffView, row: Row, direction: 1 | -1) => unknown;

/** It does nothing where there is no diff. */
const onRow =
  (action: RowAction): ReviewKey['run'] =>
  (review, direction) => {
    const view = review.shown?.view;
    return view?.row && action(review, view, view.row, direction);
  };

const moving = (move: (view: DiffView, direction: 1 | -1) => unknown): ReviewKey['run'] =>
  onRow((_review, view, _row, direction) => move(view, direction));

const landing =
  (action: keyof typeof landWork): ReviewKey['run'] =>
  ({ workspace, agent }) =>
    agent && landWork[action](workspace, agent);

function nextScope(review: Review): void {
  const { since, turn } = review.scope;
  if (since) review.read(review.agent?.turn ? { turn: 'last' } : {});
  else review.read(turn === undefined ? { since: 'review' } : {});
}

function stepThroughTurns(review: Review, direction: 1 | -1): void {
  const last = review.agent?.turn?.number ?? 0;
  const { turn } = review.scope;
  const current = turn === 'last' ? (review.shown?.turn?.number ?? last) : turn;
  const wanted = current === undefined ? last : current + direction;
  if (wanted < 1 || wanted > last)
    throw new Refusal('no-more-turns', `There is no ${direction > 0 ? 'later' : 'earlier'} turn.`);
  review.read({ turn: wanted });
}

function findNext(view: DiffView, direction: 1 | -1): void {
  if (view.search && !view.goToMatch(direction)) throw new Refusal('not-found', 'No line that is shown has that text.');
}

function askToSearch({ workspace }: Review, view: DiffView): void {
  const search = (text: string): void => {
    const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    // As in less and vim, a capital letter makes it mind the case.
    view.search = text === '' ? null : new RegExp(`(${literal})`, text === text.toLowerCase() ? 'i' : '');
    findNext(view, 1);
  };
  workspace.open(new Prompt(workspace, { title: 'Search the diff' }, search));
}

async function openEditor(review: Review, { file, newLine }: Row): Promise<void> {
  const { workspace } = review;
  const { path } = file.change;
  const folder = review.shown?.top ?? '';
  const program = await workspace.calls.make('editor', { folder, path, line: Math.max(1, newLine) });
  workspace.close(review);
  workspace.openPopup(program, path, 'editor', () => {
    workspace.open(review);
    review.read();
  });
}

async function finish(review: Review): Promise<void> {
  await markReviewed(review);
  review.workspace.close(review);
}

function compareRivals(review: Review): void {
  const { workspace, agent } = review;
  if (!agent?.contest) throw new Refusal('no-rivals', `${agent?.name} was not started with rivals.`);
  const choose = (rival: AgentInfo): void => {
    workspace.close(review);
    openReview(workspace, rival);
  };
  workspace.open(new Rivals(workspace, agent, choose));
}

function showKeys({ workspace }: Review): void {
  const lines = REVIEW_KEYS.map(({ keys, help }) =>
    line([keys.slice(0, 2).map(keyLabel).join(' ').padEnd(15), 'key'], [help]),
  );
  workspace.open(new Reference(workspace, 'Keys of a review', lines));
}

export const REVIEW_KEYS: ReviewKey[] = [
  { keys: ['j', 'k', 'Down', 'Up'], help: 'A line down or up', run: moving((view, by) => view.move(by)) },
  {
    keys: ['Space', 'b', 'PageDown', 'PageUp', 'C-f', 'C-b'],
    help: 'A page down or up',
    run: moving((view, by) => view.page(by)),
  },
  { keys: ['C-d', 'C-u'], help: 'Half a page down or up', run: moving((view, by) => view.page(by / 2)) },
  {
    keys: ['G', 'g', 'End', 'Home'],
    help: 'The end or the start',
    run: moving((view, by) => view.move(by * Infinity)),
  },
  {
    keys: [']', '['],
    help: 'The next or the previous hunk',
    run: moving((view, by) => view.goToNext(by, ({ kind }) => kind === 'hunk')),
  },
  {
    keys: ['Tab', 'S-Tab'],
    help: 'The next or the previous file',
    run: moving((view, by) => view.goToNext(by, ({ kind }) => kind === 'file')),
  },
  { keys: ['/'], help: 'Search', run: onRow(askToSearch) },
  { keys: ['n', 'N'], help: 'The next or the previous match', run: moving(findNext) },
  { keys: ['t'], help: 'Switch between what is new, the last turn and everything', run: nextScope },
  { keys: ['.', ','], help: 'A later or an earlier turn', run: stepThroughTurns },
  { keys: ['r'], help: 'Read the changes again', run: (review) => review.read() },
  { keys: ['m'], help: 'Mark the file as seen, or as not seen', changes: true, run: onRow(toggleSeen) },
  { keys: ['v'], help: 'Begin a range of lines', run: moving((view) => view.toggleRange()) },
  {
    keys: ['c', 'Enter'],
    help: 'Comment on the line or the range, or change a comment',
    changes: true,
    run: onRow(askForComment),
  },
  { keys: ['s'], help: 'Send the comments as one prompt', changes: true, run: askToSendComments },
  {
    keys: ['e'],
    help: 'Open your editor at the line',
    changes: true,
    run: onRow((review, _view, row) => openEditor(review, row)),
  },
  {
    keys: ['x'],
    help: 'Revert the hunk',
    changes: true,
    run: onRow((review, _view, row) => askToRevertHunk(review, row)),
  },
  { keys: ['X'], help: 'Put back the hunk that you last reverted', changes: true, run: putHunkBack },
  { keys: ['u'], help: 'Undo the turn', changes: true, run: (review) => askToRestoreTurn(review, 'undo') },
  { keys: ['U'], help: 'Redo the turn', changes: true, run: (review) => askToRestoreTurn(review, 'redo') },
  { keys: ['C'], help: 'Commit', changes: true, run: landing('commit') },
  {
    keys: ['V'],
    help: 'Run the check, or read its result',
    changes: true,
    run: ({ workspace, agent }) => agent && openCheck(workspace, agent),
  },
  { keys: ['M'], help: 'Merge', changes: true, run: landing('merge') },
  { keys: ['P'], help: 'Push', changes: true, run: landing('push') },
  { keys: ['='], help: 'Compare it with its rivals', run: compareRivals },
  { keys: ['d'], help: 'Done: close, and count all this as reviewed', changes: true, run: finish },
  { keys: ['q'], help: 'Close', run: (review) => review.workspace.close(review) },
  { keys: ['?'], help: 'These keys', run: showKeys },
];

function press(review: Review, key: string): void {
  const { workspace } = review;
  const found = REVIEW_KEYS.find(({ keys }) => keys.includes(key));
  if (!found || (found.changes && workspace.refuseIfReadOnly())) return;
  const work = found.run(review, found.keys.indexOf(key) % 2 === 0 ? 1 : -1);
  if (work instanceof Promise) workspace.holdInputFor(work);
}

export function openReview(workspace: Workspace, { id, unread }: AgentInfo): void {
  const review = new Review(workspace, id, press);
  workspace.open(review);
  review.read();
  if (unread && !workspace.options.readOnly) workspace.calls.start('seen', { agent: id });
}
