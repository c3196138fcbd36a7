import { Refusal } from '../../errors/refusal';
import type { CallOptions } from '../../session/calls/types';
import { errorText } from '../calls/error-text';
import { causeOf } from '../calls/made-call';
import { type Line, line, paragraph } from '../chrome/spans';
import type { Workspace } from '../workspace';

/** What a dialog has to ask the host before it can show it. The dialog opens at once, so it never appears under typing. */
export class Lookup<Value> {
  /** Null until the latest request has been answered. */
  value: Value | null = null;
  private ask: ((options: CallOptions) => Promise<Value>) | null = null;
  private hasChanged = false;
  private error: string | null = null;
  private controller = new AbortController();

  constructor(private readonly workspace: Workspace) {}

  start(ask: (options: CallOptions) => Promise<Value>): void {
    this.cancel();
    this.ask = ask;
    this.hasChanged = false;
    this.controller = new AbortController();
    this.value = null;
    this.error = null;
    this.workspace.holdInputFor(this.run(ask, this.controller.signal));
  }

  /** Waits for a call that acts on the value. If the host has found that out of date, the new one is shown instead. */
  async actingOn(call: Promise<unknown>): Promise<'ask again' | undefined> {
    try {
      await call;
    } catch (error) {
      const cause = causeOf(error);
      const isStale = cause instanceof Refusal && cause.code === 'not-as-shown';
      if (!isStale || !this.ask || this.controller.signal.aborted) throw error;
      this.start(this.ask);
      this.hasChanged = true;
      return 'ask again';
    }
    return undefined;
  }

  /** To go above the value. */
  notice(width: number): Line[] {
    return this.hasChanged
      ? paragraph('It has changed since it was shown. This is how it is now:', width, 'attention')
      : [];
  }

  cancel(): void {
    this.controller.abort();
  }

  /** What to show in place of the value. */
  lines(width: number): Line[] {
    return this.error === null ? [line(['Looking…', 'muted'])] : paragraph(this.error, width, 'bad');
  }

  private async run(ask: (options: CallOptions) => Promise<Value>, signal: AbortSignal): Promise<void> {
    const [outcome] = await Promise.allSettled([ask({ signal })]);
    if (signal.aborted) return;
    if (outcome.status === 'fulfilled') this.value = outcome.value;
    else this.error = errorText(outcome.reason, this.workspace.keymap);
    this.workspace.redraw();
  }
}
