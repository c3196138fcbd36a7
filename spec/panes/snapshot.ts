import type { Pane } from '../../lib/panes/pane';
import { ScreenJournal } from '../../lib/panes/scrollback/screen-journal';

/** What the first save of a pane writes. */
export async function snapshotOf(pane: Pane): Promise<string> {
  let snapshot = '';
  const write = async (text: string) => void (snapshot += text);
  await new ScreenJournal(pane.screen, { replace: write, append: write }).save();
  return snapshot;
}
