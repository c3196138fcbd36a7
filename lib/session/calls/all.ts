// All that the host can be asked, by a key, a click or a shell command. A new file of calls needs one line here.
export { answer } from './answer';
export { guest } from './guest';
export { detach, down, focus, up } from './host';
export { explain, find, history, last, list, log, peek } from './inspection';
export { commit, merge, mergePreview, update } from './landing';
export { clis, newTab, restart, run, split, start, stop } from './launching';
export { layout, moveToTab, renameTab, resize, selectTab, show, swap, tile, zoom } from './layout';
export { pager } from './pager';
export { interrupt, keys, queue, send } from './prompts';
export { push } from './push';
export { removalPreview, remove } from './removal';
export { changes, diff, markReviewed, turns } from './review';
export { compare, keep, runRivals } from './rivals';
export { seen, set } from './settings';
export { redo, undo } from './undo';
export { wait } from './wait';
export { pruneWorktrees, restoreWorktree, worktrees } from './worktrees';
