import type { TimelineEntry } from '../protocol/timeline';
import type { Workspace } from './workspace';

/** The events that are counted, the worst first. */
const COUNTED: TimelineEntry['event'][] = ['failed', 'cut off', 'exited', 'finished', 'granted', 'merged'];

/** Notes that the user is at a terminal. If they have been away, says what has happened meanwhile. */
export function noteUserIsHere(workspace: Workspace, how: 'key' | 'attached'): void {
  const { timeline } = workspace.session;
  if (workspace.options.readOnly || !timeline.userIsHere(how)) return;
  const news = timeline.entries().filter(({ at }) => Date.parse(at) > timeline.lastLookedMs);
  const counts = COUNTED.flatMap((kind) => {
    const count = news.filter(({ event }) => event === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  if (counts.length === 0) return;
  workspace.say(
    `Since you last looked: ${counts.join(', ')}. ${workspace.keymap.fromPane('timeline')} shows the timeline.`,
  );
}
