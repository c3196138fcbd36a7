import type { AgentInfo } from '../../protocol/agent-info';
import type { Scene } from '../scene/scene';
import type { Workspace } from '../workspace';

export interface ActionContext {
  workspace: Workspace;
  /** What is on screen. */
  scene: Scene;
  /** The selected agent. Refuses if there is none. */
  readonly agent: AgentInfo;
  /** The key's place among the action's keys. */
  index: number;
  /** For what acts on an agent with no question asked. If the key may have begun a sentence, it waits to see. */
  unlessProse: (action: () => void) => void;
}

/** Carries out a row of the table in protocol/actions.ts. */
export type ActionHandler = (context: ActionContext) => unknown;

/** The item `step` places on from `current`, going round. */
export function around<Item>(items: readonly Item[], current: Item | undefined, step: number): Item | undefined {
  return items.at((items.indexOf(current!) + step) % items.length);
}
