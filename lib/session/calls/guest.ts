import * as z from 'zod/mini';
import { adapterFor } from '../../agents/registry';
import { BUILT_IN_CLIS } from '../../protocol/clis';
import { homeEnvironment } from '../launch/environment';
import { isWrapped, processInFront } from '../launch/guest-process';
import { defineCall, words } from './call';

/**
 * A starter in a shell pane is about to become an agent CLI: the one that was typed, or with none the guest that the
 * pane had before. The result is the program to run instead, or null to leave it alone.
 */
export const guest = defineCall({
  args: z.strictObject({
    agent: z.string(),
    pid: z.int(),
    typed: z.optional(z.strictObject({ kind: z.enum(BUILT_IN_CLIS), program: z.string(), args: words })),
  }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ agent, pid, typed }, { session, caller: { env, cwd } }) {
    const target = session.agents.find(({ id }) => id === agent);
    // The variables of a pane reach further than its terminal, as into a tmux that was started there.
    const shellPid = target?.pane.pid;
    const process = shellPid ? await processInFront(shellPid, pid) : null;
    if (!target || !shellPid || !process) return null;
    if (!typed) return target.admitGuest(null, process, env);
    const adapter = adapterFor(typed.kind);
    if (!adapter.cli?.opensConversation(typed.args)) return null;
    const wrapped = await isWrapped(shellPid, process);
    return target.admitGuest({ ...typed, cwd, wrapped, homeEnv: homeEnvironment(adapter, env) }, process, env);
  },
});
