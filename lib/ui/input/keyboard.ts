import { type Keystroke, typedText } from '../../panes/input/keys';
import type { PaneView } from '../../panes/pane-view';
import { type Action, actions } from '../../protocol/actions';
import type { Binding } from '../../protocol/bindings';
import { keyName, parseKey } from '../../protocol/keys';
import { perform } from '../actions/perform';
import { runUserCommand } from '../actions/user-command';
import { hasEnded } from '../chrome/agent-text';
import { copyKey } from '../copy/copy-keys';
import type { Scene } from '../scene/scene';
import type { Workspace } from '../workspace';
import { AgentNumber } from './agent-number';
import { CliDialogGuard } from './cli-dialog-guard';
import { filterKey, pasteInFilter } from './filter-keys';
import { hotkey, keyLabel } from './keymap';
import { ProseGuard } from './prose-guard';

// Longer than the wait before a held key repeats.
const REPEAT_MS = 1000;
const SUBJECT_CHANGED = 'That key did nothing: what it was meant for has changed.';

function closesDialog(key: Keystroke): boolean {
  return ['Escape', 'C-c'].includes(hotkey(key));
}

function actionOf(binding: Binding | null): Action | null {
  return binding && 'action' in binding ? actions[binding.action] : null;
}

/** Sends each key and paste where the focus is. */
export class Keyboard {
  /** The focused agent's latest request, kept while an answer is only provisional. */
  private request: { agent: string | null; id: string | null } = { agent: null, id: null };
  private readonly prose: ProseGuard;
  private readonly cliDialog: CliDialogGuard;
  private readonly number: AgentNumber;
  /** What the letter after the leader has asked for, while it waits for a pause. */
  private heldAction: (() => void) | null = null;
  private repeatsUntil = -Infinity;

  constructor(
    private readonly workspace: Workspace,
    private readonly scene: () => Scene,
    private readonly sentToPane: () => void,
  ) {
    this.prose = new ProseGuard(workspace.terminal.scope);
    this.cliDialog = new CliDialogGuard(workspace);
    // A late second digit of the number would choose an option of the CLI's dialog.
    this.number = new AgentNumber(
      workspace,
      () => this.cliDialog.unnoticed && this.prose.noteHarmless(performance.now()),
    );
  }

  /** Call when the agents or the focus have changed. */
  follow(): void {
    const { agent, focus, strayKeys, dialog, popup } = this.workspace;
    const id = agent?.requests[0]?.id ?? null;
    const before = this.request;
    if (before.agent === focus && (id === null || id === before.id)) return;
    this.request = { agent: focus, id };
    if (before.agent !== focus || dialog || popup) return;
    this.cliDialog.requestOpened();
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
    if (this.number.isUnfinished && /^\d$/.test(keyName(key))) return this.number.add(keyName(key));
    this.number.finish();
    if (this.leadsOutOfDialogs(key)) for (const open of workspace.state.dialogs.toReversed()) workspace.close(open);
    const { dialog, popup, strayKeys, keymap } = workspace;
    const isLeader = !dialog && (!popup || popup.kind === 'pager') && keymap.isLeader(key);
    const direct = dialog || popup || workspace.mode === 'leader' ? null : keymap.lookUpDirect(key);
    const leaves = closesDialog(key) && (dialog !== undefined || workspace.isInSidebar);
    // No sentence goes on with the leader, so the letter before it was meant.
    if ((isLeader || direct) && this.heldAction && this.prose.cancel()) this.heldAction();
    this.heldAction = null;
    if (isLeader || direct || leaves) {
      this.interrupt();
      strayKeys.typingStopped();
    } else if (this.prose.cancel()) strayKeys.tripForProse(performance.now());
    if (isLeader) return this.leaderKey();
    if (direct) return this.dropped() ? undefined : this.run(direct);
    if (dialog && leaves) {
      if (dialog.escape?.()) return workspace.redraw();
      workspace.close(dialog);
      return dialog.submission?.cancel();
    }
    const endsSentence = this.cliDialog.endsSentence(key);
    if (this.dropped(typedText(key))) return;
    if (endsSentence) return this.sayDialogIsOpen('that Enter was not sent. Another would answer');
    if (!this.heldAsCommand(key)) this.deliver(key);
  }

  /** The user has turned to something else, so a key that was waiting for a pause is void. */
  interrupt(): void {
    this.number.finish();
    if (this.prose.cancel()) this.workspace.say('That key did nothing: it counts only if a short pause follows.', true);
    this.repeatsUntil = -Infinity;
  }

  paste(text: string): void {
    const { workspace } = this;
    this.interrupt();
    if (this.dropped(text)) return;
    if (this.cliDialog.unnoticed) {
      this.cliDialog.textDropped();
      return this.sayDialogIsOpen('the paste was dropped');
    }
    const pane = this.typedTo();
    if (!pane) {
      if (workspace.dialog) workspace.dialog.paste?.(text);
      else if (workspace.mode === 'filter') pasteInFilter(workspace, text);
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

  /** A leader such as Ctrl+A is also a key of text fields, and stays theirs. */
  private leadsOutOfDialogs(key: Keystroke): boolean {
    const { dialog, popup, keymap } = this.workspace;
    if (!dialog || popup || dialog.submission?.running) return false;
    return keymap.isLeader(key) && !/-[a-z]$/i.test(keymap.leader);
  }

  private sayDialogIsOpen(consequence: string): void {
    this.workspace.say(`${this.workspace.agent!.name} has a request open, so ${consequence}.`, true);
  }

  /** What a letter would decide here, and whether this one is harmless. Null where letters are text. */
  private decidedBy(key: Keystroke): { subject: unknown; isHarmless: boolean } | null {
    const { dialog, popup, mode, agent, keymap } = this.workspace;
    if (dialog) {
      const guard = dialog.proseGuard?.();
      return guard ? { subject: guard.subject ?? dialog, isHarmless: guard.harmless.includes(hotkey(key)) } : null;
    }
    if (popup) return null;
    if (mode === 'sidebar') return { subject: agent?.id, isHarmless: actionOf(keymap.lookUp(key))?.selects === true };
    const request = this.cliDialog.unnoticed;
    return request ? { subject: request.id, isHarmless: false } : null;
  }

  /** False if the key is to be delivered now. */
  private heldAsCommand(key: Keystroke): boolean {
    const { workspace } = this;
    const decided = typedText(key) === null ? null : this.decidedBy(key);
    if (!decided) return false;
    if (decided.isHarmless) {
      this.prose.noteHarmless(performance.now());
      return false;
    }
    const isHeld = this.prose.hold(performance.now(), () => {
      if (this.decidedBy(key)?.subject !== decided.subject) return workspace.say(SUBJECT_CHANGED, true);
      try {
        if (!this.dropped()) this.deliver(key);
      } catch (error) {
        workspace.showError(error);
      }
    });
    if (isHeld) return true;
    workspace.takeForProse(key);
    return this.dropped(typedText(key));
  }

  /** The leader may have been pressed a while ago, and the letter after it be the first of a sentence. */
  private holdAction(action: () => void): void {
    const { workspace } = this;
    const { focus } = workspace;
    this.heldAction = () => {
      if (workspace.focus === focus) action();
      else workspace.say(SUBJECT_CHANGED, true);
    };
    this.prose.holdAnyway(this.heldAction);
  }

  private deliver(key: Keystroke): void {
    const { workspace } = this;
    const { dialog } = workspace;
    const pane = this.repeatsAction(key) ? undefined : this.typedTo();
    if (pane) return this.type(pane, key);
    this.cliDialog.leftPane();
    workspace.redraw();
    if (dialog) dialog.key(key);
    else if (workspace.mode === 'filter') filterKey(workspace, key);
    else if (workspace.mode === 'pane' && workspace.copyMode && !this.repeatsAction(key))
      copyKey(workspace, workspace.copyMode, key);
    else this.actionKey(key);
  }

  private repeatsAction(key: Keystroke): boolean {
    if (performance.now() >= this.repeatsUntil) return false;
    const action = actionOf(this.workspace.keymap.lookUp(key));
    if (!action?.repeats) this.repeatsUntil = -Infinity;
    return action?.repeats === true;
  }

  private typedTo(): PaneView | undefined {
    const { workspace } = this;
    if (workspace.dialog) return undefined;
    return workspace.popup?.pane ?? (workspace.mode === 'pane' && !workspace.copyMode ? workspace.pane : undefined);
  }

  private dropped(text: string | null = null): boolean {
    const reason = this.workspace.strayKeys.check(performance.now());
    if (reason && text !== null) this.cliDialog.textDropped();
    if (reason) this.workspace.say(`${reason}: keys are dropped until you pause.`, true);
    return reason !== null;
  }

  private type(pane: PaneView, key: Keystroke): void {
    const { workspace } = this;
    if (workspace.refuseIfReadOnly()) return;
    const { agent, popup, keymap } = workspace;
    if (!popup && agent && hasEnded(agent))
      return workspace.say(`Nothing runs in this pane. ${keymap.fromPane('start')} starts ${agent.name}.`, true);
    const submits = key.name === 'Enter' && keyName(key) === 'Enter' && agent?.requests.length === 0;
    // A note about dropped keys would go on covering the CLI's dialog.
    if (this.cliDialog.unnoticed && workspace.state.message) workspace.dispatch({ type: 'message-cleared' });
    this.cliDialog.typedInPane(key);
    pane.type(key);
    if (submits) workspace.strayKeys.promptSubmitted();
    this.sentToPane();
  }

  private leaderKey(): void {
    const { workspace } = this;
    if (workspace.popup) {
      workspace.dispatch({ type: 'message-cleared' });
      return workspace.closePopup();
    }
    if (workspace.mode === 'leader' && !workspace.options.readOnly)
      workspace.pane?.type(parseKey(workspace.keymap.leader)!);
    workspace.dispatch({ type: 'leader-pressed' });
  }

  private run(binding: Binding, unlessProse?: (action: () => void) => void): void {
    this.cliDialog.leftPane();
    if ('command' in binding) runUserCommand(this.workspace, binding.command);
    else perform(binding.action, this.workspace, this.scene(), binding.index, unlessProse);
  }

  private actionKey(key: Keystroke): void {
    const { workspace } = this;
    const found = workspace.keymap.lookUp(key);
    const mayBeProse = workspace.mode === 'leader' && typedText(key) !== null;
    workspace.dispatch({ type: 'action-key-pressed' });
    if (actionOf(found)?.repeats) this.repeatsUntil = performance.now() + REPEAT_MS;
    if (found && 'action' in found && found.action === 'go-to' && keyName(key) === `${found.index + 1}`)
      return this.number.add(keyName(key));
    if (found) return this.run(found, mayBeProse ? (action) => this.holdAction(action) : undefined);
    // The only way for a pane to get a key that is bound with no leader.
    const pane = workspace.keymap.lookUpDirect(key) && this.typedTo();
    if (pane) return this.type(pane, key);
    if (workspace.mode === 'sidebar') workspace.takeForProse(key);
    workspace.say(
      `${keyLabel(keyName(key))} does nothing here. ${workspace.keymap.label('help')} lists the keys.`,
      true,
    );
  }
}
