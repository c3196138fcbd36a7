import type { Command } from '../command';
import { answer } from './answer';
import { attach } from './attach';
import { check } from './check';
import { commit } from './commit';
import { compare } from './compare';
import { completionFor } from './completion';
import { conversations } from './conversations';
import { detach } from './detach';
import { diff } from './diff';
import { doctor } from './doctor';
import { down } from './down';
import { events } from './events';
import { explain } from './explain';
import { history } from './history';
import { interrupt } from './interrupt';
import { keep } from './keep';
import { keys } from './keys';
import { last } from './last';
import { layout } from './layout';
import { log } from './log';
import { ls } from './ls';
import { mcp } from './mcp';
import { merge } from './merge';
import { path } from './path';
import { peek } from './peek';
import { apply, init, trust } from './project';
import { push } from './push';
import { queue } from './queue';
import { reload } from './reload';
import { report } from './report';
import { restart } from './restart';
import { rm } from './rm';
import { run } from './run';
import { search } from './search';
import { send } from './send';
import { sessions } from './sessions';
import { set } from './set';
import { sleep } from './sleep';
import { start } from './start';
import { status } from './status';
import { stop } from './stop';
import { turns } from './turns';
import { redo, undo } from './undo';
import { up } from './up';
import { update } from './update';
import { usage } from './usage';
import { wait } from './wait';
import { worktrees } from './worktrees';

export { open } from './open';

/** In the order of the help. */
export const commands: readonly Command[] = [
  attach,
  detach,
  run,
  ls,
  status,
  send,
  queue,
  wait,
  last,
  answer,
  interrupt,
  peek,
  keys,
  events,
  report,
  history,
  search,
  conversations,
  turns,
  diff,
  undo,
  redo,
  commit,
  update,
  merge,
  push,
  compare,
  keep,
  worktrees,
  init,
  trust,
  apply,
  check,
  path,
  log,
  usage,
  sleep,
  stop,
  start,
  restart,
  rm,
  set,
  layout,
  up,
  down,
  reload,
  sessions,
  mcp,
  explain,
  doctor,
  completionFor(() => commands),
];
