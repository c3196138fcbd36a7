import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../../lifetime/until';
import { typedText } from '../../panes/input/keys';
import type { PaneInput } from '../../panes/pane';
import type { Agent } from '../agent/agent';
import { launchOnceAwake } from '../agent/typing';

// A CLI takes an Enter that follows fast typing for part of a paste.
const BEFORE_ENTER_MS = 400;

const isEnter = (input: PaneInput): boolean => 'key' in input && input.key.name === 'Enter';
const textOf = (input: PaneInput): string =>
  'key' in input ? (isEnter(input) ? '\n' : (typedText(input.key) ?? '')) : input.paste;

/** Takes what the user types to an agent that sleeps, wakes it, and types that again once its input box is up. */
export class HeldInput {
  private isDelivering = false;

  /** `keep` gets the text if the agent does not come up. */
  constructor(
    private readonly agent: Agent,
    private readonly keep: (text: string) => void,
  ) {
    agent.scope.defer(agent.updated.listen(() => this.follow()));
    // Not before a host that takes over has given the agent its process again.
    setImmediate(() => this.follow());
    this.divert();
  }

  private get held(): readonly PaneInput[] {
    return this.agent.record.sleep.heldInput;
  }

  private get isNeeded(): boolean {
    const { record, launch, phase, pane } = this.agent;
    if (record.sleep.asleep) return true;
    // A dialog that comes up first, such as one for trust, needs the user's keys, and must not get those that are held.
    if (launch?.summary.requests.length) return false;
    const isWaking = pane.takesInput !== null && (phase === 'starting' || launch?.summary.ready === false);
    return isWaking || this.held.length > 0;
  }

  private divert(): void {
    const { agent } = this;
    agent.pane.takesInput = this.isNeeded ? (input) => agent.apply({ type: 'input-held', input }) : null;
  }

  private follow(): void {
    this.divert();
    if (this.isDelivering || this.held.length === 0 || this.agent.scope.closed) return;
    this.isDelivering = true;
    void this.agent.typing.run(() => this.deliver());
  }

  private async deliver(): Promise<void> {
    const { agent } = this;
    try {
      for (let next = this.held[0]; next; next = this.held[0]) {
        await until(agent.updated, () => launchOnceAwake(agent)?.summary.ready || undefined);
        if (isEnter(next)) await delay(BEFORE_ENTER_MS);
        if (!agent.launch?.summary.ready) continue;
        agent.pane.give(next);
        agent.apply({ type: 'held-input-taken', count: 1 });
      }
    } catch {
      this.keep(this.held.map(textOf).join(''));
      agent.apply({ type: 'held-input-taken', count: this.held.length });
    }
    this.isDelivering = false;
  }
}
