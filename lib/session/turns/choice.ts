// Finding the turn that a caller means, and describing it.
import { Refusal } from '../../errors/refusal';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import type { TurnInfo } from '../../protocol/turns';
import type { TurnEntry } from './ledger';
import type { TurnRecorder } from './recorder';

const HALF_DONE = 'An undo or a redo of it was cut off half way. Undo or redo it again.';

function exactnessOf({ before, problem }: TurnEntry): TurnInfo['checkpoint'] {
  if (before === null) return 'none';
  return problem === null ? 'exact' : 'inexact';
}

export function describeEntry(turn: TurnEntry): TurnInfo {
  const { number, prompt, began, ended, outcome, changes, undone, leftOut } = turn;
  const problem = turn.unfinished ? HALF_DONE : turn.problem;
  const overlapped = [...new Set(turn.overlaps.map(({ name }) => name))];
  const checkpoint = exactnessOf(turn);
  return { number, prompt, began, ended, outcome, changes, undone, checkpoint, problem, leftOut, overlapped };
}

export function noTurns({ agent: { name, cli } }: TurnRecorder): Refusal {
  if (cli) return new Refusal('no-turns', `${name} has had no turn yet.`);
  return new Refusal('no-turns', `${name} is not an agent CLI, so it has no turns.`);
}

export function findTurn(recorder: TurnRecorder, wanted: number | 'last'): TurnEntry {
  const { agent, ledger } = recorder;
  const turn = wanted === 'last' ? ledger.turns.at(-1) : ledger.find(wanted);
  if (turn) return turn;
  if (ledger.turns.length === 0) throw noTurns(recorder);
  throw new Refusal('no-such-turn', `${agent.name} has no turn ${wanted}.`, { agent: agent.name });
}

/** Its folder and the checkpoint before it, or a refusal that says why it has none. */
export function startOfTurn({ agent }: TurnRecorder, turn: TurnEntry): { top: string; before: Checkpoint } {
  const { top, before, number, problem } = turn;
  if (top !== null && before !== null) return { top, before };
  throw new Refusal('no-checkpoints', `Turn ${number} of ${agent.name} has no checkpoints. ${problem ?? ''}`.trim());
}

export function checkpointIsGone(): Refusal {
  return new Refusal('no-checkpoints', 'That checkpoint is not in the store of this session, or is not any more.');
}
