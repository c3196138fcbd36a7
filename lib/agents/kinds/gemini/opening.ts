import type { Request } from '../../../status/types';
import type { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { keepFields } from '../../driver/kept';
import { unexplainedRequest } from '../../driver/request-text';
import { identify } from '../../driver/requests';
import type { Conversation } from './conversation';
import type { PaneView } from './pane-view';

// Its box is there from the first frame, unless a dialog is in its place.
const DIALOG_AFTER_MS = 3000;
// It loads a conversation after it has drawn its box, and a prompt before that would go to the model without it.
const BOX_IS_STEADY_MS = 300;
const RECORD_APPEARS_WITHIN_MS = 9000;
const NO_RECORD = 'its record of the conversation was not found: no request texts, answers or resume';

/** The time before its first prompt. Its title says "Ready" at the dialogs for trust and for signing in too. */
export class Opening {
  private isOver = false;
  private request: Request | null = null;
  private boxSinceMs: number | null = null;
  private lacksRecord = false;

  constructor(
    private readonly core: DriverCore,
    private readonly parts: { view: PaneView; conversation: Conversation },
  ) {
    keepFields(core.port, 'gemini-opening', this, () => ({
      isOver: this.isOver,
      request: this.request,
      lacksRecord: this.lacksRecord,
    }));
  }

  /** True once the CLI has reached its input box. */
  look(): boolean {
    const { port, turns } = this.core;
    const { view, conversation } = this.parts;
    if (this.lacksRecord && conversation.path !== null) {
      this.lacksRecord = false;
      emit(port, { type: 'notice', text: null });
    }
    if (this.isOver) return true;
    this.boxSinceMs = view.inBox ? (this.boxSinceMs ?? performance.now()) : null;
    this.showDialog(!view.inBox && !turns.running && (this.request !== null || this.standsAtDialog));
    if (this.boxSinceMs === null) return false;
    const isGivenUp = !conversation.isLoaded && view.stillMs >= RECORD_APPEARS_WITHIN_MS;
    if (!isGivenUp && (!conversation.isLoaded || performance.now() - this.boxSinceMs < BOX_IS_STEADY_MS)) return false;
    this.isOver = true;
    this.lacksRecord = isGivenUp;
    conversation.started();
    turns.ready();
    if (isGivenUp) emit(port, { type: 'notice', text: NO_RECORD });
    return true;
  }

  /** What it prints before it has taken over the terminal is only a warning. */
  private get standsAtDialog(): boolean {
    const { port } = this.core;
    const { stillMs } = this.parts.view;
    return stillMs >= DIALOG_AFTER_MS * (port.takesPastes() ? 1 : 3) && port.screenText().trim() !== '';
  }

  private showDialog(isShown: boolean): void {
    const { port } = this.core;
    if (isShown === (this.request !== null)) return;
    const closed = this.request;
    const text = /Do you trust/.test(port.screenText())
      ? 'Asks whether you trust this folder'
      : 'It has not reached its prompt, and may be asking something';
    this.request = isShown ? identify(unexplainedRequest(text)) : null;
    if (this.request) emit(port, { type: 'request-opened', request: this.request });
    else if (closed) emit(port, { type: 'request-closed', id: closed.id });
  }
}
