import { setTimeout as delay } from 'node:timers/promises';
import type { Status } from '../../../lib/status/types';
import type { RealCli } from '../../support/clis';
import type { Subject } from './subject';

type CliName = RealCli['name'];

export interface Scenario {
  name: string;
  /** Every status that the agent goes through, so that a flicker fails. */
  statuses: string;
  /** For the CLIs that really do something else. */
  except?: Partial<Record<CliName, string>>;
  /** The CLIs that have no such thing, each with the reason. */
  impossible?: Partial<Record<CliName, string>>;
  /** It cannot be replayed, as when it spans several launches. */
  unrecorded?: boolean;
  /** `npm run test:agents` plays it. The soak plays them all. */
  core?: boolean;
  play(agent: Subject): Promise<void>;
}

export function statusesOf(scenario: Scenario, cli: CliName): Status[] {
  return (scenario.except?.[cli] ?? scenario.statuses).split(' ') as Status[];
}

/** Claude Code and Codex drop a key that comes too soon for their dialog, and give no sign of when that ends. */
export const DIALOG_GUARD_MS = { afterTyping: 2500, afterOpening: 1500 };

export async function pressInDialog(agent: Subject, key: string): Promise<void> {
  if (agent.cli.kind !== 'opencode') await delay(DIALOG_GUARD_MS.afterOpening);
  await agent.nsq('keys', key);
}
