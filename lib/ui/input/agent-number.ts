import { Timer } from '../../lifetime/timer';
import { goToNumber } from '../actions/focus-actions';
import type { Workspace } from '../workspace';
import { TYPING_PAUSE_MS } from './stray-keys';

/** The digits after the leader. Where 1 may be the start of 12, the move waits for the next key or a pause. */
export class AgentNumber {
  private digits = '';
  private readonly pause: Timer;

  constructor(
    private readonly workspace: Workspace,
    private readonly onMove: () => void,
  ) {
    this.pause = new Timer(workspace.terminal.scope);
  }

  get isUnfinished(): boolean {
    return this.digits !== '';
  }

  add(digit: string): void {
    const digits = this.digits + digit;
    this.digits = digits;
    const mayGoOn = this.workspace.agents.some(
      ({ number }) => `${number}` !== digits && `${number}`.startsWith(digits),
    );
    if (mayGoOn) this.pause.set(TYPING_PAUSE_MS, () => this.finish());
    else this.finish();
  }

  finish(): void {
    const { digits, workspace } = this;
    if (digits === '') return;
    this.digits = '';
    this.pause.cancel();
    try {
      goToNumber(workspace, digits);
      this.onMove();
    } catch (error) {
      workspace.showError(error);
    }
  }
}
