import { Signal } from '../lifetime/signal';
import type { Session } from '../session/session';
import type { SessionPort } from '../ui/session-port';
import type { OtherSessions } from './other-sessions';
import type { Warnings } from './warnings';

/** The session as the UI is allowed to see it. */
export function sessionPortOf(session: Session, warnings: Warnings, others: OtherSessions): SessionPort {
  const changed = new Signal();
  for (const source of [session.events, warnings.changed, others.changed]) source.listen(() => changed.emit());
  return {
    name: session.services.paths.name,
    panes: session.panes,
    waitingElsewhere: () => others.waiting,
    showPane: (id) => session.panes.show(id),
    setPaneArea: (area, when, areaOf) => session.panes.setArea(area, when, areaOf),
    setPaneColours: (appearance) => session.panes.setAppearance(appearance),
    holdPaneSizes: () => session.panes.holdSizes(),
    newPopupPane: (size) => session.panes.loosePane(size),
    timeline: session.timeline,
    prompts: session.prompts,
    changed,
    agents: () => session.agents.map(({ info }) => info),
    warning: () => warnings.forStatusLine(),
  };
}
