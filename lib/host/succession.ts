import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../errors/refusal';
import { Serial } from '../lifetime/serial';
import { Signal } from '../lifetime/signal';
import type { HookServer } from '../hookserver/hook-server';
import type { Work } from '../session/services';
import type { Session } from '../session/session';
import type { CallRunner } from './call-runner';
import type { FolderClaim } from './folder-claim';
import type { HandoverContents } from './handover';
import type { Keeper } from './keeper';
import { handOver, reloadFailed } from './reload';

// Longer than starting or ending an agent takes. A set-up command or a check can take much longer.
const QUIET_PATIENCE_MS = 30_000;
const SAY_WAITING_AFTER_MS = 1000;
const LOOK_EVERY_MS = 20;

type Asker = Pick<Work, 'signal' | 'progress'>;

interface SuccessionParts {
  session: Session;
  hooks: HookServer;
  calls: CallRunner;
  claim: FolderClaim;
  keeper: Keeper;
  isClosing(): boolean;
}

/** Keeps a host ready to be followed by another: through its keeper after a crash, or at once for `reload`. */
export class Succession {
  /** The host that this command started has the session. It is the moment to tell the clients. */
  readonly handedOver = new Signal<string[]>();
  /** Its listener must exit, since even a microtask could write to a journal that is now the other host's. */
  readonly finished = new Signal();
  private readonly reloads = new Serial();

  constructor(private readonly parts: SuccessionParts) {
    const { session, claim, keeper } = parts;
    keeper.keep({ contents: () => this.contents(), passed: () => this.stopBlocking() });
    session.handoverChanged.listen(() => keeper.renewSoon());
    claim.regained.listen(() => void keeper.announce());
  }

  /** `command` starts the new host. It comes back only with a refusal. */
  reload(command: string[], asker: Asker): Promise<never> {
    return this.reloads.run(() => this.handOverWhenSettled(command, asker));
  }

  private async handOverWhenSettled(command: string[], asker: Asker): Promise<never> {
    const { session, claim, keeper } = this.parts;
    await this.settle(asker);
    for (const agent of session.agents) agent.leaveNote(true);
    const { pid, failure } = handOver(command, this.contents(), keeper.options);
    if (failure === null) {
      void keeper.dismiss();
      this.handedOver.emit(command);
      this.finished.emit();
      return new Promise(() => undefined);
    }
    this.stopBlocking();
    for (const { pane } of session.agents) pane.rewriteJournal();
    await claim.takeBack(pid);
    await keeper.announce();
    throw failure;
  }

  private contents(): HandoverContents {
    return { hooks: this.parts.hooks.descriptor, agents: this.parts.session.handover };
  }

  private stopBlocking(): void {
    this.parts.hooks.stopBlocking();
    for (const { pane } of this.parts.session.agents) pane.stopBlocking();
  }

  /** What a change of host would cut short. */
  private unfinishedWork(): string[] {
    const { calls, session } = this.parts;
    const changing = session.agents.filter(({ inTransition, scope }) => inTransition || scope.closed);
    const names = calls.underWay.filter((name) => name !== 'reload');
    return [...new Set(names.map((name) => `"${name}"`)), ...changing.map(({ name }) => `starting or ending ${name}`)];
  }

  /** Resolves at a moment when nothing is under way and all is saved. */
  private async settle({ signal, progress }: Asker): Promise<void> {
    const { session } = this.parts;
    const began = performance.now();
    let hasSaid = false;
    for (; ; await delay(LOOK_EVERY_MS)) {
      signal.throwIfAborted();
      if (this.parts.isClosing()) throw new Refusal('shutting-down', 'nsq is shutting down.');
      const work = this.unfinishedWork();
      const waitedMs = work.length > 0 ? performance.now() - began : 0;
      if (waitedMs > SAY_WAITING_AFTER_MS && !hasSaid) {
        progress(`Waiting for the host to finish ${work.join(' and ')}.\n`);
        hasSaid = true;
      }
      if (waitedMs > QUIET_PATIENCE_MS)
        throw new Refusal('busy', `The host is still busy with ${work.join(' and ')}. Reload when that has ended.`);
      if (work.length > 0) continue;
      await session.saveEverything();
      if (session.state.failure !== null) throw reloadFailed(`Saving fails: ${session.state.failure}.`);
      const unkept = session.agents.find(({ pane }) => !pane.catchUp());
      if (unkept) throw reloadFailed(`There is no room to keep the screen of ${unkept.name}.`);
      // What that output has led to reaches the records, with no turn of the loop in which more could be read.
      await new Promise((resolve) => process.nextTick(resolve));
      if (this.unfinishedWork().length === 0 && !this.parts.isClosing()) return;
    }
  }
}
