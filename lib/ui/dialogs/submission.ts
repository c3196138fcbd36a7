import { Refusal } from '../../errors/refusal';
import type { CallOptions } from '../../session/calls/types';
import { causeOf } from '../calls/made-call';
import { errorText } from '../calls/error-text';
import { type Line, line, paragraph } from '../chrome/spans';
import type { Workspace } from '../workspace';
import type { Dialog } from './dialog';
import { progressLines, withProgress } from './progress';

/** Gives the options to the call that it makes. The dialog stays open if that resolves to `ask again`. */
type Submit = (options: CallOptions) => Promise<unknown> | void;

function isCancellation(error: unknown): boolean {
  if (error instanceof Refusal) return error.code === 'cancelled';
  return error instanceof Error && error.name === 'AbortError';
}

/** Keeps a dialog open until what it asked for is done, so that a refusal costs the user none of their typing. */
export class Submission {
  private controller: AbortController | null = null;
  private output = '';
  private error: string | null = null;

  constructor(
    private readonly workspace: Workspace,
    private readonly dialog: Dialog,
    private readonly afterwards: 'closes' | 'stays open' = 'closes',
  ) {}

  get running(): boolean {
    return this.controller !== null;
  }

  lines(width: number): Line[] {
    if (this.running) return ['Working…', ...progressLines(this.output)].map((text) => line([text, 'muted']));
    return this.error === null ? [] : paragraph(this.error, width, 'bad');
  }

  start(submit: Submit): void {
    if (!this.running) this.workspace.holdInputFor(this.run(submit));
  }

  cancel(): void {
    this.controller?.abort();
  }

  forgetFailure(): void {
    this.error = null;
  }

  private async run(submit: Submit): Promise<void> {
    const controller = new AbortController();
    this.controller = controller;
    this.output = '';
    this.error = null;
    try {
      const work = submit({ signal: controller.signal, onProgress: (piece) => this.showProgress(piece) });
      // With nothing to wait for, there is nothing for the next key to cancel.
      const outcome = work && (await work);
      if (this.afterwards === 'closes' && outcome !== 'ask again') this.workspace.close(this.dialog);
    } catch (error) {
      this.showFailure(error, controller.signal);
    }
    this.controller = null;
    this.workspace.redraw();
  }

  private showProgress(piece: string): void {
    this.output = withProgress(this.output, piece);
    this.workspace.redraw();
  }

  /** A call can still finish or fail after the user has cancelled it, so only its own end says which it did. */
  private showFailure(error: unknown, signal: AbortSignal): void {
    const { workspace } = this;
    if (workspace.isOpen(this.dialog)) this.error = errorText(error, workspace.keymap);
    else if (signal.aborted && isCancellation(causeOf(error))) workspace.say('Cancelled.');
    else workspace.showError(error);
  }
}
