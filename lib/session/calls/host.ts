import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import type { Environment } from '../../protocol/program';
import { sessionIsDown } from '../../protocol/sentences';
import { counted } from '../../text/count';
import type { Agent } from '../agent/agent';
import { reviveServices } from '../project/apply';
import { defineCall, noArgs, nothingGuarded, oneAgent, optionalFlag, words } from './call';

function hasFailedToLaunch({ phase, record, adapter }: Agent): boolean {
  return phase === 'stopped' && !record.life.stopped && record.problem === null && adapter.restartsOnUp;
}

/** Returns once every agent that is due has been launched. One that could not be is tried again. */
export const up = defineCall({
  args: noArgs,
  effect: 'changes',
  needs: nothingGuarded,
  async run(_args, { host, session, role }) {
    const unlaunched = role === 'agent' ? [] : session.agents.filter(hasFailedToLaunch);
    await host.resume();
    await Promise.allSettled(
      unlaunched.map((agent) => agent.start({ env: process.env as Environment, cwd: '/' }, { keepEnv: true })),
    );
    // For an agent that is starting a plain command.
    if (role !== 'agent' || session.services.config.security.allow.includes('command')) await reviveServices(session);
    const { agents } = session;
    const notes = agents.flatMap(({ name, record }) => {
      const said = [record.problem ?? record.attention.note, record.account.change].filter((note) => note !== null);
      return said.length === 0 ? [] : { name, note: said.join(' ') };
    });
    const running = agents.filter(({ launch }) => launch).length;
    return { session: session.services.paths.name, agents: agents.length, running, notes };
  },
  message: ({ session, agents, running, notes }) =>
    [
      `Session ${session} is up, with ${running} of ${counted(agents, 'agent')} running.`,
      ...notes.map(({ name, note }) => `${name}: ${note}`),
    ].join('\n'),
});

export const down = defineCall({
  args: z.strictObject({ force: optionalFlag }),
  effect: 'changes',
  needs: () => ['down'],
  async run({ force }, { host, session }) {
    await session.state.save();
    const { failure } = session.state;
    if (failure && !force) {
      throw new Refusal('saving-fails', `Saving fails: ${failure}. Shutting down would lose changes, so nsq stays up.`);
    }
    await host.shutDown();
    return { session: session.services.paths.name };
  },
  message: ({ session }) => sessionIsDown(session),
});

/** `command` starts the new host. The old one answers as it exits, with no data. */
export const reload = defineCall({
  args: z.strictObject({ command: words }),
  effect: 'changes',
  needs: () => ['down', 'command'],
  run: ({ command }, { host, signal, progress }): Promise<null> => host.reload(command, { signal, progress }),
});

/** Moves the focus of the terminal that was last typed in. */
export const focus = defineCall({
  args: oneAgent,
  effect: 'changes',
  // The user's next keys would land in a pane of the agent's choosing.
  needs: () => ['keys'],
  run({ agent }, { host, session }) {
    const { id, name } = session.find(agent, true);
    host.focus(id);
    return { name };
  },
  message: ({ name }) => `Went to ${name}.`,
});

export const detach = defineCall({
  args: noArgs,
  effect: 'changes',
  needs: nothingGuarded,
  run: async (_args, { host }) => ({ terminals: await host.detachAll() }),
  message: ({ terminals }) => `Detached ${counted(terminals, 'terminal')}.`,
});
