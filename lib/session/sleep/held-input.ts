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
  private readonly held: PaneInput[] = [];

  /** `keep` gets the text if the agent does not come up. */
  constructor(
    private readonly agent: Agent,
    private readonly keep: (text: string) => void,
  ) {
    // A dialog that comes up first, such as one for trust, needs the user's keys, and must not get those that are held.
    agent.scope.defer(agent.updated.listen(() => this.divert()));
    this.divert();
  }

  private get isNeeded(): boolean {
    const { record, launch, phase } = this.agent;
    if (record.sleep.asleep) return true;
    if (launch?.summary.requests.length) return false;
    const isWaking = this.agent.pane.takesInput !== null && (phase === 'starting' || launch?.summary.ready === false);
    return isWaking || this.held.length > 0;
  }

  private divert(): void {
    this.agent.pane.takesInput = this.isNeeded ? (input) => this.take(input) : null;
  }

  private take(input: PaneInput): void {
    if (this.held.push(input) === 1) void this.agent.typing.run(() => this.deliver());
  }

  private async deliver(): Promise<void> {
    const { agent, held } = this;
    try {
      for (let next = held[0]; next; next = held[0]) {
        await until(agent.updated, () => launchOnceAwake(agent)?.summary.ready || undefined);
        if (isEnter(next)) await delay(BEFORE_ENTER_MS);
        if (!agent.launch?.summary.ready) continue;
        held.shift();
        agent.pane.give(next);
      }
    } catch {
      this.keep(held.splice(0).map(textOf).join(''));
    }
    this.divert();
  }
}
