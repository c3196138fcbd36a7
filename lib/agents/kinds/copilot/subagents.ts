import type { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { keepFields } from '../../driver/kept';
import type { Event } from './events';

/** Counts the subagents that work in the background, and so may outlive the turn that began them. */
export class Subagents {
  /** Whether each is at work. One that has answered can be written to again. */
  private known = new Map<string, boolean>();

  constructor(private readonly core: DriverCore) {
    keepFields(core.port, 'copilot-subagents', this, () => ({ known: this.known }));
  }

  isAtWork = (agent: string): boolean => this.known.get(agent) ?? false;

  follow({ type, agentId: agent, data }: Event): void {
    if (agent === undefined) return;
    if (type === 'subagent.started' && data.executionMode !== 'sync') this.set(agent, true);
    if (!this.known.has(agent)) return;
    if (type === 'user.message') this.set(agent, true);
    const stops = type === 'hook.end' && data.hookType === 'agentStop' && data.output?.decision !== 'block';
    if (stops || ['subagent.completed', 'subagent.failed', 'session.error', 'abort'].includes(type)) {
      // Copilot gives the result to the model, in a turn of its own.
      if (this.isAtWork(agent) && type !== 'abort') this.core.turns.queue();
      this.set(agent, false);
    }
  }

  /** They end with their conversation. */
  clear(): void {
    this.known.clear();
    this.tell();
  }

  private set(agent: string, isAtWork: boolean): void {
    this.known.set(agent, isAtWork);
    this.tell();
  }

  private tell(): void {
    emit(this.core.port, { type: 'background-changed', tasks: [...this.known.values()].filter(Boolean).length });
  }
}
