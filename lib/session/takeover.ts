import type { Pane } from '../panes/pane';
import type { SessionPaths } from '../protocol/paths';
import { launchedProcesses, type SavedAgent, type SavedState } from '../store/state';
import { setupMark, treeMark } from '../store/survivors';
import { endTree } from '../system/process-tree';
import type { Agent } from './agent/agent';
import { resumeDeliveries } from './agent/delivery';
import {
  type AgentHandover,
  type AgentPast,
  canTakeOver,
  closeDescriptors,
  descriptorsOf,
  readPast,
} from './agent/handover';

/** By the id of each agent. */
export type SessionHandover = Record<string, AgentHandover>;

/** Takes a session's agents over from the last host. One that it cannot take over is resumed, as after a reboot. */
export class Takeover {
  /** The ids of those that go on as they were. */
  readonly taken = new Set<string>();
  /** The ids of those that the last host was ending. */
  readonly ending = new Set<string>();
  /** What went wrong with any other. */
  readonly errors: unknown[] = [];
  private readonly unread: Map<string, AgentHandover>;
  private readonly unadopted: Map<string, AgentHandover>;

  constructor(
    handover: SessionHandover,
    private readonly saved: SavedState,
  ) {
    this.unread = new Map(Object.entries(handover));
    this.unadopted = new Map(this.unread);
  }

  /** Rebuilds the agent's pane, and gives what the last host knew of it. */
  read(onDisk: SavedAgent, pane: Pane): AgentPast | null {
    const handover = this.unread.get(onDisk.id);
    this.unread.delete(onDisk.id);
    try {
      return handover ? readPast(onDisk, handover, pane) : null;
    } catch (error) {
      this.errors.push(error);
      return null;
    }
  }

  continue(agent: Agent, past: AgentPast): void {
    agent.rememberEnvironment(past.environments.caller);
    if (past.note.phase === 'stopping') this.ending.add(agent.id);
    if (!canTakeOver(past)) return;
    try {
      if (past.note.processes && past.pty) {
        this.unadopted.delete(agent.id);
        agent.pane.adopt(past.pty);
      }
      // First in line, so that no other prompt is typed before those.
      void agent.typing.run(() => resumeDeliveries(agent, past.note.record.hasQueue));
      agent.takeOver(past);
      this.taken.add(agent.id);
    } catch (error) {
      agent.pane.hangUp();
      this.errors.push(error);
    }
  }

  /** Lets go of the descriptors that no pane has taken. */
  finish(): void {
    closeDescriptors([...this.unread.values()].map(({ pane }) => pane.journal));
    closeDescriptors([...this.unadopted.values()].flatMap(({ pane }) => descriptorsOf(pane.pty)));
  }

  /** Ends the agents that were not taken over, and the jobs of the last host. */
  async endLeftovers(paths: SessionPaths): Promise<void> {
    const spared = new Set([...this.taken].flatMap((id) => [treeMark(paths, id), setupMark(paths, id)]));
    const agents = this.saved.agents.filter(({ id }) => !this.taken.has(id));
    const roots = launchedProcesses({ ...this.saved, agents });
    await endTree({ roots, marked: (mark) => mark.startsWith(treeMark(paths)) && !spared.has(mark) });
  }
}
