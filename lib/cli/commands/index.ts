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

/** By job, in the order of the help. */
export const commandGroups: Record<string, Command[]> = {
  'The session': [attach, detach, up, down, reload, sessions, layout],
  'Starting and stopping agents': [run, sleep, stop, start, restart, rm, set],
  'Talking to agents': [send, queue, wait, answer, interrupt, keys],
  'Looking at agents': [ls, status, peek, last, history, search, conversations, log, usage],
  'Reviewing their work': [turns, diff, undo, redo, compare, keep],
  'Landing their work': [commit, update, merge, push, worktrees],
  'The project file': [init, trust, apply, check, path],
  'For other programs': [events, report, mcp],
  'Set-up and trouble': [doctor, explain, completionFor(() => commands)],
};

export const commands: readonly Command[] = Object.values(commandGroups).flat();
