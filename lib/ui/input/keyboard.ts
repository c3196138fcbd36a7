import type { Keystroke } from '../../panes/input/keys';
import type { PaneView } from '../../panes/pane-view';
import { type Action, actions } from '../../protocol/actions';
import { keyName } from '../../protocol/keys';
import { perform } from '../actions/perform';
import { copyKey } from '../copy/copy-keys';
import type { Scene } from '../scene/scene';
import type { Workspace } from '../workspace';
import { hotkey, keyLabel } from './keymap';

function closesDialog(key: Keystroke): boolean {
  return ['Escape', 'C-c'].includes(hotkey(key));
}

/** Sends each key and paste where the focus is. */
export class Keyboard {
  /** The focused agent's latest request, kept while an answer is only provisional. */
  private request: { agent: string | null; id: string | null } = { agent: null, id: null };

  constructor(
    private readonly workspace: Workspace,
    private readonly scene: () => Scene,
    private readonly sentToPane: () => void,
  ) {}

  /** Call when the agents or the focus have changed. */
  follow(): void {
    const { agent, focus, strayKeys, dialog, popup } = this.workspace;
    const id = agent?.requests[0]?.id ?? null;
    const before = this.request;
    if (before.agent === focus && (id === null || id === before.id)) return;
    this.request = { agent: focus, id };
    if (before.agent !== focus || dialog || popup) return;
    const reason = `${agent!.name} has a new request`;
    if (this.scene().requests.has(focus!)) strayKeys.tripForNextKey(reason, performance.now());
    else if (strayKeys.midSentence) strayKeys.trip(reason);
  }

  /** Such a key must not wait with the others, since what they wait for is what it cancels. */
  cancelsSubmission(key: Keystroke): boolean {
    return this.workspace.dialog?.submission?.running === true && closesDialog(key);
  }

  key(key: Keystroke): void {
    const { workspace } = this;
    const { dialog } = workspace;
    if (!dialog && workspace.popup?.kind !== 'editor' && workspace.keymap.isLeader(key)) return this.leaderKey(key);
    if (dialog && closesDialog(key)) {
      if (dialog.escape?.()) return workspace.redraw();
      workspace.close(dialog);
      return dialog.submission?.cancel();
    }
    if (this.dropped()) return;
    const pane = this.typedTo();
    if (pane) return this.type(pane, key);
    workspace.redraw();
    if (dialog) dialog.key(key);
    else if (workspace.mode === 'pane' && workspace.copyMode) copyKey(workspace, workspace.copyMode, key);
    else this.actionKey(key);
  }

  paste(text: string): void {
    const { workspace } = this;
    if (this.dropped()) return;
    const pane = this.typedTo();
    if (!pane) {
      workspace.dialog?.paste?.(text);
      return workspace.redraw();
    }
    if (workspace.refuseIfReadOnly()) return;
    if (pane.paste(text)) this.sentToPane();
    else
      workspace.say(
        pane.pid === null ? 'Nothing runs in this pane.' : 'The program is not reading: the paste was dropped.',
        true,
      );
  }

  private typedTo(): PaneView | undefined {
    const { workspace } = this;
    if (workspace.dialog) return undefined;
    return workspace.popup?.pane ?? (workspace.mode === 'pane' && !workspace.copyMode ? workspace.pane : undefined);
  }

  private dropped(): boolean {
    const reason = this.workspace.strayKeys.check(performance.now());
    if (reason) this.workspace.say(`${reason}: keys are dropped until you pause.`, true);
    return reason !== null;
  }

  private type(pane: PaneView, key: Keystroke): void {
    const { workspace } = this;
    if (workspace.refuseIfReadOnly()) return;
    const submits = key.name === 'Enter' && keyName(key) === 'Enter' && workspace.agent?.requests.length === 0;
    pane.type(key);
    if (submits) workspace.strayKeys.promptSubmitted();
    this.sentToPane();
  }

  private leaderKey(key: Keystroke): void {
    const { workspace } = this;
    if (workspace.popup) {
      workspace.dispatch({ type: 'message-cleared' });
      return workspace.closePopup();
    }
    if (workspace.mode === 'pane') workspace.strayKeys.leaderPressed();
    if (workspace.mode === 'leader' && !workspace.options.readOnly) workspace.pane?.type(key);
    workspace.dispatch({ type: 'leader-pressed' });
  }

  private actionKey(key: Keystroke): void {
    const { workspace } = this;
    const found = workspace.keymap.lookUp(key);
    const action: Action | null = found && actions[found.action];
    workspace.dispatch({ type: 'action-key-pressed', staysInSidebar: Boolean(action?.move) });
    if (found) perform(found.action, workspace, this.scene(), found.index);
    else
      workspace.say(
        `${keyLabel(keyName(key))} does nothing here. ${workspace.keymap.label('help')} lists the keys.`,
        true,
      );
  }
}
