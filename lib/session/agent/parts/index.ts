// The features of an agent. A new one is a file in this folder and a line here.
export { account } from './account';
export { attention } from './attention';
export { checkout } from './checkout';
export { conversation } from './conversation';
export { failure } from './failure';
export { guest } from './guest';
export { identity } from './identity';
export { lastTurn } from './last-turn';
export { life } from './life';
export { permissions } from './permissions';
export { pullRequest } from './pull-request';
export { queue } from './queue';
export { rivalry } from './rivalry';
export { review } from './review';
export { task } from './task';
export { undoNote } from './undo-note';
