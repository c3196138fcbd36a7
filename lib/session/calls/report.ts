import * as z from 'zod/mini';
import { reportSource } from '../../agents/driver/reports';
import { Refusal } from '../../errors/refusal';
import { defineCall, nothingGuarded, optionalText } from './call';

/** Stands for a report that the caller's pane has printed. A hook often has no terminal to print one to. */
export const report = defineCall({
  args: z.strictObject({ state: z.enum(['idle', 'working', 'blocked', 'done', 'error']), text: optionalText }),
  effect: 'changes',
  // The caller's environment says which pane it is in.
  runsProgram: true,
  needs: nothingGuarded,
  run({ state, text = '' }, { session, caller }) {
    const agent = session.agents.find(({ id }) => id === caller.env.NSQ_AGENT);
    if (!agent)
      throw new Refusal('not-in-pane', 'This does not run in a pane of that session, so nothing was reported.');
    // A hook that the user has set for every CLI must not disturb one that nsq follows more closely.
    if (agent.cli && !agent.cli.can.statusFrom.includes('nsq report')) return { taken: false };
    if (!agent.launch) return { taken: false };
    if (!agent.launch.driver.report) {
      const cause = `${agent.name} is a plain command, whose status goes by its output.`;
      throw new Refusal(
        'takes-no-reports',
        `${cause} Describe it under [agents.NAME] in config.toml, or run it in a shell pane.`,
      );
    }
    agent.pane.reported.emit(reportSource(state, text));
    return { taken: true };
  },
});
