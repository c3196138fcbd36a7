import type { Agent } from './agent';

/** Keeps the name that a CLI has given its conversation, which it tells its terminal. */
export function followTitle(agent: Agent): void {
  agent.scope.defer(
    agent.pane.titled.listen((terminalTitle) => {
      // Otherwise it is the title of a shell.
      if (agent.launch?.standing !== 'in-front' || !agent.launch.summary.heard) return;
      const title = agent.cli?.titlePattern?.exec(terminalTitle)?.[1];
      if (title && title !== agent.record.title.cliTitle) agent.apply({ type: 'titled', title });
    }),
  );
}
