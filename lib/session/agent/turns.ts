import type { Fact } from '../../status/facts';
import type { Status, Summary, Turn, TurnOutcome } from '../../status/types';
import type { LifeEvent } from './part';

type TurnEvent = Extract<LifeEvent, { turn: Turn }>;

/** The statuses that end a turn. While it needs the user, or its subagents work, a turn goes on. */
const OUTCOMES: Partial<Record<Status, TurnOutcome>> = { finished: 'finished', failed: 'failed', idle: 'interrupted' };

/** How far an agent's turns have got. */
export interface Turns {
  readonly source: Turn['source'];
  /** The one under way, or else the last. */
  readonly latest: Turn | null;
  /** A prompt that has been given, and has not begun its turn. Its text may be unknown. */
  readonly expected: { prompt: string | null } | null;
  /** The status that this launch last rested in. */
  readonly restedAs: Status;
  /** The agent's own turn was running, as against its subagents alone. */
  readonly running: boolean;
  /** How its own work last stopped, in a turn that has stayed open for a prompt in the CLI's queue. */
  readonly stoppedAs?: TurnOutcome;
}

interface Progress {
  turns: Turns;
  events: TurnEvent[];
}

/** Before a launch has said anything. */
export function turnsAfter(latest: Turn | null, source: Turn['source']): Turns {
  return { source, latest, expected: null, restedAs: 'idle', running: false };
}

export function openTurn({ latest }: Turns): Turn | null {
  return latest?.outcome === null ? latest : null;
}

/** The process has ended, or is being ended. */
export function cutOff(turns: Turns, at: string): Progress {
  const open = openTurn(turns);
  const latest: Turn | null = open ? { ...open, ended: at, outcome: 'cut-off' } : turns.latest;
  return {
    turns: turnsAfter(latest, turns.source),
    events: open && latest ? [{ type: 'turn-ended', turn: latest }] : [],
  };
}

/** What the facts of one moment say of prompts and turns. */
interface News {
  expected: Turns['expected'];
  started: boolean;
  /** As the CLI told it with a start. */
  prompt: string | null;
  /** The last on each side of a start. With no start, all are before it. */
  messages: Record<'before' | 'after', string | null>;
  lastOutcome: TurnOutcome;
}

function newsOf(turns: Turns, facts: readonly Fact[]): News {
  let { expected } = turns;
  let started = false;
  let prompt: string | null = null;
  const startIndex = facts.findLastIndex(({ type }) => type === 'turn-started');
  const messages: News['messages'] = { before: null, after: null };
  let lastOutcome = turns.stoppedAs ?? 'finished';
  for (const [index, fact] of facts.entries()) {
    if (fact.type === 'turn-expected' || fact.type === 'prompt-queued') expected = { prompt: fact.prompt ?? null };
    if (fact.type === 'expectation-lapsed') expected = null;
    if (fact.type === 'turn-started') prompt = fact.prompt ?? prompt;
    if (fact.type === 'turn-started' || (fact.type === 'reported' && fact.state === 'working')) started = true;
    if (fact.type === 'message') messages[startIndex >= 0 && index > startIndex ? 'after' : 'before'] = fact.text;
    if (fact.type === 'turn-failed') lastOutcome = 'failed';
    if (fact.type === 'turn-interrupted' || fact.type === 'turn-dismissed') lastOutcome = 'interrupted';
  }
  return { expected, started, prompt, messages, lastOutcome };
}

/** Moves the turns on by the facts that a driver emitted together, and the summary that they came to. */
export function followTurns(turns: Turns, facts: readonly Fact[], summary: Summary, at: string): Progress {
  const news = newsOf(turns, facts);
  const lastMessage = news.messages.after ?? news.messages.before;
  const events: TurnEvent[] = [];
  let { latest } = turns;
  const record = (type: TurnEvent['type'], turn: Turn): Turn => {
    events.push({ type, turn });
    return turn;
  };

  const outcome = OUTCOMES[summary.status];
  const wasOpen = openTurn(turns) !== null;
  // A hook and a report both tell of one start, so during a turn only a new prompt makes a start a new turn.
  const promptWasTaken = news.expected !== null && !summary.turnExpected;
  const promptWasTyped = news.prompt !== null && !turns.running;
  // A CLI can tell of a failure after the end, and the user can turn down the plan that a turn ended with.
  const corrected = !wasOpen && turns.restedAs === 'finished' && !news.started && news.lastOutcome === outcome;
  // A program can report an outcome with no start before it.
  const endedUnseen = outcome !== undefined && outcome !== 'interrupted' && summary.status !== turns.restedAs;
  const begins = wasOpen
    ? promptWasTaken || promptWasTyped
    : summary.turnRunning || (news.started && outcome !== undefined) || (endedUnseen && !corrected);

  if (begins) {
    if (wasOpen && latest) {
      // No rest came between the two turns, so one moment can hold the last words of both.
      const message = news.messages.before ?? latest.message;
      latest = record('turn-ended', { ...latest, ended: at, outcome: news.lastOutcome, message });
    }
    latest = record('turn-began', {
      number: (latest?.number ?? 0) + 1,
      source: turns.source,
      prompt: (promptWasTaken ? news.expected?.prompt : null) ?? news.prompt,
      began: at,
      ended: null,
      outcome: null,
      message: wasOpen ? news.messages.after : lastMessage,
    });
  } else if (latest && (wasOpen || turns.restedAs !== 'idle')) {
    const prompt = latest.prompt ?? news.prompt;
    const message = lastMessage ?? latest.message;
    if (prompt !== latest.prompt || message !== latest.message) {
      latest = record('turn-changed', { ...latest, prompt, message });
    }
  }
  if (latest && outcome !== undefined && (latest.outcome === null || (corrected && latest.outcome !== outcome))) {
    latest = record('turn-ended', { ...latest, ended: latest.ended ?? at, outcome });
  }

  const expected = summary.turnExpected ? news.expected : null;
  const restedAs = outcome === undefined ? turns.restedAs : summary.status;
  const stoppedAs = begins || outcome !== undefined || news.started ? undefined : news.lastOutcome;
  return { turns: { ...turns, latest, expected, restedAs, running: summary.turnRunning, stoppedAs }, events };
}
