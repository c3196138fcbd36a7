import * as z from 'zod/mini';
import type { UserCommand } from '../../config/types';
import { Refusal } from '../../errors/refusal';
import type { Placement } from '../../panes/layout/layout';
import type { Program } from '../../protocol/program';
import { isFolder } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { currentFolder } from '../agent/shell-folder';
import { locate, missingFolder } from '../launch/command';
import { inheritedEnvironment } from '../launch/environment';
import type { Session } from '../session';
import { defineCall, optionalText } from './call';

function placementOf(open: UserCommand['open'], near: Agent | undefined): Placement {
  return near && (open === 'right' || open === 'down') ? { beside: { id: near.id, side: open } } : { newTab: true };
}

/** After a failure the pane stays, so that its output can be read. */
function closeOnSuccess(agent: Agent, session: Session): void {
  const look = (): void => {
    if (agent.info.exitCode === 0) session.remove(agent).catch((error: unknown) => session.services.log(error));
  };
  agent.scope.defer(agent.changed.listen(() => queueMicrotask(look)));
  look();
}

/** One of the config's `[commands]`, in that agent's folder: a new pane, or the program for the caller's pop-up. */
export const userCommand = defineCall({
  args: z.strictObject({ name: z.string(), agent: optionalText }),
  effect: 'launches',
  runsProgram: true,
  needs: () => ['command'],
  async run({ name, agent }, context): Promise<{ program: Program } | { pane: string }> {
    const { session, caller } = context;
    const { config, paths } = session.services;
    const command = Object.hasOwn(config.commands, name) ? config.commands[name] : undefined;
    if (!command) throw new Refusal('no-such-command', `The config has no command "${plainLine(name, 80)}" any more.`);
    const near = agent === undefined ? undefined : session.find(agent);
    const cwd = near ? (near.record.conversation.folder ?? (await currentFolder(near))) : caller.cwd;
    if (!(await isFolder(cwd))) throw missingFolder('no-such-folder', cwd);
    const selected = { NSQ_SELECTED: near?.name ?? '' };
    if (command.open !== 'popup') {
      const order = { kind: 'command' as const, args: command.run, cwd, env: selected, nameLike: name };
      const added = await session.add(order, placementOf(command.open, near), context);
      closeOnSuccess(added, session);
      return { pane: added.id };
    }
    const [word = '', ...args] = command.run;
    const env = { ...inheritedEnvironment(caller.env), ...selected, NSQ_HOME: paths.home, NSQ_SESSION: paths.name };
    return { program: { file: await locate(word, { kind: 'command', cwd }, env), args, cwd, env } };
  },
});
