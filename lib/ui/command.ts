import type { AgentInfo } from '../protocol/agent-info';
import type { Scene } from './scene';
import type { ViewState } from './view-state';

export interface CommandContext {
  state: ViewState;
  /** What is on screen. */
  scene: Scene;
  /** The selected agent. Refuses if there is none. */
  readonly agent: AgentInfo;
  /** The key's place among the action's keys. */
  index: number;
}

export type Command = (context: CommandContext) => unknown;
