import { processes } from '../../system/process-table';
import type { Agent } from './agent';

/** An agent that is killed in a shell cannot switch off its mouse and keyboard modes, which the shell would read as junk. */
export function clearModesAfterGuests(agent: Agent, log: (error: unknown) => void): void {
  const clear = async (): Promise<void> => {
    const { pid } = agent.pane;
    // The shell may have gone straight on to a program with modes of its own.
    const shellIsInFront = pid !== null && (await processes.foregroundOf(pid)) === pid;
    if (shellIsInFront && !agent.scope.closed && agent.pane.pid === pid) agent.pane.dropProgramModes();
  };
  if (!agent.adapter.closesOnExit) return;
  agent.scope.defer(
    agent.changed.listen((before) => {
      const hasLeft = (before.guest !== null && agent.info.guest === null) || (before.cli && !agent.info.cli);
      if (hasLeft) clear().catch(log);
    }),
  );
}
