import { type Keystroke, typedText } from '../../panes/input/keys';
import { plainLine } from '../../text/plain';
import { around } from '../actions/handler';
import type { Workspace } from '../workspace';
import { hotkey } from './keymap';

// Longer than the widest sidebar.
const MAX_FILTER_LENGTH = 200;
const STEPS: Record<string, number> = { Down: 1, Tab: 1, 'C-n': 1, Up: -1, 'S-Tab': -1, 'C-p': -1 };
/** What each key takes off the end. */
const CUTS: Record<string, RegExp> = { BSpace: /.$/u, 'C-h': /.$/u, 'C-w': /\S*\s*$/, 'C-u': /.*/ };

function setFilter(workspace: Workspace, text: string): void {
  workspace.dispatch({ type: 'filter-changed', text: text.slice(0, MAX_FILTER_LENGTH) });
  const { listed, agent } = workspace;
  if (listed[0] && !listed.includes(agent!)) workspace.select(listed[0].id);
}

export function pasteInFilter(workspace: Workspace, text: string): void {
  setFilter(workspace, workspace.state.sidebar.filter + plainLine(text, MAX_FILTER_LENGTH));
}

/** A key in the sidebar's filter. The selection stays on an agent that is listed. */
export function filterKey(workspace: Workspace, key: Keystroke): void {
  const name = hotkey(key);
  const { filter } = workspace.state.sidebar;
  const text = typedText(key);
  const [step, cut] = [STEPS[name], CUTS[name]];
  if (text !== null) return setFilter(workspace, filter + text);
  if (cut) return setFilter(workspace, filter.replace(cut, ''));
  if (step) {
    const next = around(workspace.listed, workspace.agent, step);
    if (next) workspace.select(next.id);
  } else if (name === 'Escape' || name === 'C-c') {
    setFilter(workspace, '');
    workspace.enter(workspace.state.focus.entered);
  } else if (name === 'Enter' && workspace.listed.length > 0) workspace.enter();
}
