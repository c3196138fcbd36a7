import type { ConfigFile } from '../config/config-file';
import { Signal } from '../lifetime/signal';
import { installedClis } from '../session/installation';
import type { Session } from '../session/session';
import type { Workspace } from '../ui/workspace';

/** The session as the UI is allowed to see it. `notice` is what else the status line should say. */
export function workspaceOf(session: Session, configFile: ConfigFile, notice: () => string | null): Workspace {
  const changed = new Signal();
  for (const source of [session.events, session.keeper.failureChanged, configFile.changed])
    source.listen(() => changed.emit());
  return {
    name: session.surroundings.paths.name,
    desk: session.desk,
    changed,
    agents: () => session.agents.map(({ info }) => info),
    warning: () => savingWarning(session) ?? configFile.mistake?.message ?? notice(),
    clis: (caller) => installedClis(configFile.config, caller),
  };
}

export function savingWarning({ keeper }: Session): string | null {
  return keeper.failure && `Saving fails: ${keeper.failure}. Agents go on, and nsq keeps trying.`;
}
