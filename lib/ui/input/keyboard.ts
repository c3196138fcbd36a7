import type { Keystroke } from '../../panes/input/keys';
import type { Pane } from '../../panes/pane';
import { type Action, actions } from '../../protocol/actions';
import { keyName } from '../../protocol/keys';
import { perform } from '../commands';
import { copyKey } from '../copy/copy-keys';
import type { Scene } from '../scene';
import type { ViewState } from '../view-state';
import { hotkey, keyLabel } from './keymap';

/** Sends each key and paste where the focus is. */
export class Keyboard {
  /** The focused agent's latest request, kept while an answer is only provisional. */
  private request: { agent: string | null; id: string | null } = { agent: null, id: null };

  constructor(
    private readonly state: ViewState,
    private readonly scene: () => Scene,
    private readonly sentToPane: () => void,
  ) {}

  /** Call when the agents or the focus have changed. */
  follow(): void {
    const { agent, focus, guard, dialogs, popup } = this.state;
    const id = agent?.requests[0]?.id ?? null;
    const before = this.request;
    if (before.agent === focus && (id === null || id === before.id)) return;
    this.request = { agent: focus, id };
    if (before.agent !== focus || dialogs.length > 0 || popup) return;
    const reason = `${agent!.name} has a new request`;
    if (this.scene().requests.has(focus!)) guard.tripForNextKey(reason, performance.now());
    else if (guard.midSentence) guard.trip(reason);
  }

  key(key: Keystroke): void {
    const { state } = this;
    const dialog = state.dialogs.at(-1);
    if (!dialog && state.keymap.isLeader(key)) return this.leader(key);
    const closes = dialog && ['Escape', 'C-c'].includes(hotkey(key));
    if (closes) return state.close(dialog);
    if (this.dropped()) return;
    const pane = this.typedTo();
    if (pane) return this.type(pane, key);
    state.redraw();
    if (dialog) dialog.key(key);
    else if (state.mode === 'pane' && state.copyMode) copyKey(state, state.copyMode, key);
    else this.command(key);
  }

  paste(text: string): void {
    const { state } = this;
    if (this.dropped()) return;
    const pane = this.typedTo();
    if (!pane) {
      state.dialogs.at(-1)?.paste?.(text);
      return state.redraw();
    }
    if (state.refuseIfReadOnly()) return;
    if (pane.paste(text)) this.sentToPane();
    else
      state.say(
        pane.pid === null ? 'Nothing runs in this pane.' : 'The program is not reading: the paste was dropped.',
        true,
      );
  }

  private typedTo(): Pane | undefined {
    const { state } = this;
    if (state.dialogs.length > 0) return undefined;
    return state.popup?.pane ?? (state.mode === 'pane' && !state.copyMode ? state.pane : undefined);
  }

  private dropped(): boolean {
    const reason = this.state.guard.check(performance.now());
    if (reason) this.state.say(`${reason}: keys are dropped until you pause.`, true);
    return reason !== null;
  }

  private type(pane: Pane, key: Keystroke): void {
    const { state } = this;
    if (state.refuseIfReadOnly()) return;
    const submits = key.name === 'Enter' && keyName(key) === 'Enter' && state.agent?.requests.length === 0;
    pane.type(key);
    if (submits) state.guard.midSentence = false;
    this.sentToPane();
  }

  private leader(key: Keystroke): void {
    const { state } = this;
    state.clearMessage();
    state.redraw();
    if (state.popup) return state.view.closePopup();
    if (state.mode === 'pane') {
      state.mode = 'leader';
      return state.guard.leader();
    }
    if (state.mode === 'leader' && !state.options.readOnly) state.pane?.type(key);
    state.enter();
  }

  private command(key: Keystroke): void {
    const { state } = this;
    const found = state.keymap.lookUp(key);
    const action: Action | null = found && actions[found.action];
    if (state.mode === 'leader') state.mode = action?.move ? 'sidebar' : 'pane';
    if (found) perform(found.action, state, this.scene(), found.index);
    else state.say(`${keyLabel(keyName(key))} does nothing here. ${state.keymap.label('help')} lists the keys.`, true);
  }
}
