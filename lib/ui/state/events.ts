import type { PaneView } from '../../panes/pane-view';
import type { AgentInfo } from '../../protocol/agent-info';
import type { CopyMode } from '../copy/copy-mode';
import type { Dialog } from '../dialogs/dialog';

/** What the parts need to know of the session, each time that it changes. */
export interface SessionChanged {
  type: 'session-changed';
  agents: readonly AgentInfo[];
  /** The ids of all panes, and of those that the active tab shows. */
  panes: readonly string[];
  visible: readonly string[];
  /** Where the focus goes if it cannot stay. */
  entrance: string | null;
  readOnly: boolean;
  /** The active tab is this terminal's. */
  isLastUsed: boolean;
}

/** All that can happen to a workspace's state. A key that goes to a pane is none of these. */
export type WorkspaceEvent =
  | SessionChanged
  | { type: 'agent-selected'; id: string }
  | { type: 'pane-entered' }
  | { type: 'leader-pressed' }
  | { type: 'action-key-pressed' }
  | { type: 'sidebar-entered' | 'filter-entered' }
  | { type: 'filter-changed'; text: string }
  | { type: 'terminal-focus-changed'; focused: boolean }
  | { type: 'dialog-opened' | 'dialog-closed'; dialog: Dialog }
  | { type: 'message-shown'; text: string; isError: boolean }
  | { type: 'message-cleared' }
  | { type: 'copy-mode-began'; id: string; mode: CopyMode }
  | { type: 'copy-mode-ended'; mode: CopyMode }
  | { type: 'text-copied'; text: string }
  | { type: 'sidebar-toggled' }
  | { type: 'popup-opened'; pane: PaneView; title: string; kind: 'pager' | 'editor' | 'command' }
  | { type: 'popup-closed' };

/** One feature of the workspace: its slice of the state, and every rule about it. */
export interface Part<Slice> {
  readonly initial: Slice;
  /** Pure. It gives the same slice back for an event that is not its business. */
  on(slice: Slice, event: WorkspaceEvent): Slice;
}
