/** Set in a launch's environment, so that a child is still found after it has lost its parent. */
export const TREE_VARIABLE = 'NSQ_TREE';

/** The value that a host has. It belongs to no tree, even if it was started from a pane. */
export const HOST_MARK = 'host';
