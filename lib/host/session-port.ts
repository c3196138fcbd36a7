import type { ConfigFile } from '../config/config-file';
import { Signal } from '../lifetime/signal';
import { installedClis } from '../session/installation';
import type { Session } from '../session/session';
import type { SessionPort } from '../ui/session-port';

/** The session as the UI is allowed to see it. `notice` is what else the status line should say. */
export function sessionPortOf(session: Session, configFile: ConfigFile, notice: () => string | null): SessionPort {
  const changed = new Signal();
  for (const source of [session.events, session.keeper.failureChanged, configFile.changed])
    source.listen(() => changed.emit());
  return {
    name: session.surroundings.paths.name,
    panes: session.panes,
    setPaneArea: (area, when) => session.panes.setArea(area, when),
    setPaneColours: (appearance) => session.panes.setAppearance(appearance),
    holdPaneSizes: () => session.panes.holdSizes(),
    newPopupPane: (size) => session.panes.loosePane(size),
    changed,
    agents: () => session.agents.map(({ info }) => info),
    warning: () => savingWarning(session) ?? configFile.mistake?.message ?? notice(),
    clis: (caller) => installedClis(configFile.config, caller),
  };
}

export function savingWarning({ keeper }: Session): string | null {
  return keeper.failure && `Saving fails: ${keeper.failure}. Agents go on, and nsq keeps trying.`;
}
