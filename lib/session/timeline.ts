import * as z from 'zod/mini';
import type { Settlement } from '../agents/adapter';
import type { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import type { AgentInfo } from '../protocol/agent-info';
import { limitText, overBudgetText } from '../protocol/limit-text';
import type { SessionPaths } from '../protocol/paths';
import type { TimelineEntry } from '../protocol/timeline';
import type { Turn } from '../status/types';
import type { BoundedLog } from '../store/bounded-log';
import { NoteFile } from '../store/note-file';
import { timelineFile } from '../store/timeline-file';
import { counted } from '../text/count';
import type { Agent } from './agent/agent';
import type { AgentEvent } from './agent/record';

const TEXT_CHARS = 500;
// Longer than one reads a screen without pressing a key.
const AWAY_AFTER_MS = 5 * 60_000;
const PRESENCE_SAVED_WITHIN_MS = 30_000;

const Presence = z.object({ lastHereMs: z._default(z.number(), 0), lastLookedMs: z._default(z.number(), 0) });

type Happening = [event: TimelineEntry['event'], text?: string | null];

const SETTLED: Record<Settlement['outcome'], TimelineEntry['event'] | null> = {
  granted: 'granted',
  'always granted': 'granted',
  refused: 'refused',
  answered: 'answered',
  closed: null,
};

function endOf({ outcome, message }: Turn, { detail }: AgentInfo): Happening | null {
  if (outcome === 'finished') return ['finished', message];
  if (outcome === 'failed') return ['failed', detail];
  return outcome && [outcome === 'cut-off' ? 'cut off' : outcome];
}

function happeningOf(event: AgentEvent, info: AgentInfo): Happening | null {
  switch (event.type) {
    case 'turn-ended':
      // Each burst of a plain command's output is a turn.
      return event.turn.source === 'output' ? null : endOf(event.turn, info);
    case 'starting':
      return event.asked ? ['started'] : null;
    case 'launch-failed':
      return ['failed', event.reason];
    case 'ended':
      if (event.by === 'exit') return ['exited', `with code ${event.code}`];
      return event.by === 'stop' ? ['stopped'] : null;
    case 'turn-restored':
      return [event.undoes ? 'undone' : 'redone', `turn ${event.number}, in ${counted(event.paths.length, 'file')}`];
    case 'limit-reached':
    case 'cli-will-resume':
    case 'retry-postponed':
      return info.limit && ['limited', limitText(info)];
    case 'retry-began':
      return ['retried', `attempt ${info.limit?.retries}`];
    case 'budget-reached':
      return ['over budget', `${overBudgetText(info)}: ${event.progress}`];
    case 'budget-enforced':
      return ['over budget', event.reason];
    case 'retry-cancelled':
      return ['no retry', event.reason];
    case 'work-committed':
      return ['committed', info.branch];
    case 'work-merged':
      return ['merged', info.branch];
    case 'commits-pushed':
      return ['pushed', info.branch];
    default:
      return null;
  }
}

/** All that happens to the agents of a session, in order, and how much of it the user has been there for. */
export class Timeline {
  readonly grew = new Signal<TimelineEntry>();
  private readonly file: BoundedLog;
  private readonly presence: NoteFile<z.infer<typeof Presence>>;

  constructor(paths: SessionPaths, scope: Scope) {
    this.file = timelineFile(paths);
    this.presence = new NoteFile(paths.presence, Presence, PRESENCE_SAVED_WITHIN_MS, scope);
  }

  /** What is later than this is news to the user. */
  get lastLookedMs(): number {
    return this.presence.value.lastLookedMs;
  }

  entries(): TimelineEntry[] {
    return this.file.parsed();
  }

  /** For each key, and for a terminal that attaches. True if the user has been away until now. */
  userIsHere(how: 'key' | 'attached'): boolean {
    const { lastHereMs, lastLookedMs } = this.presence.value;
    const wasAway = how === 'attached' || Date.now() - lastHereMs >= AWAY_AFTER_MS;
    this.presence.value = { lastHereMs: Date.now(), lastLookedMs: wasAway ? lastHereMs : lastLookedMs };
    return wasAway;
  }

  markRead(): void {
    this.presence.value = { lastHereMs: Date.now(), lastLookedMs: Date.now() };
  }

  add({ name, id }: Pick<AgentInfo, 'name' | 'id'>, [event, text]: Happening, by: string | null = null): void {
    const entry = { at: new Date().toISOString(), agent: name, id, event, text: (text ?? '').slice(0, TEXT_CHARS), by };
    this.file.append(JSON.stringify(entry));
    this.grew.emit(entry);
  }

  watch(agent: Agent): void {
    const { scope } = agent;
    let lastEnd = '';
    // A request leaves the list for a moment after a key in the pane that turns out not to answer it.
    const asked = new Set<string>();
    scope.defer(agent.changed.listen((before) => this.compare(before, agent.info, asked)));
    scope.defer(
      agent.events.listen((event) => {
        const happening = happeningOf(event, agent.info);
        if (event.type === 'turn-ended' || event.type === 'launched') asked.clear();
        if (event.type === 'turn-ended') {
          // A turn ends again when its outcome is corrected, and only a new outcome is worth a line.
          const end = `${event.turn.number} ${event.turn.began} ${event.turn.outcome}`;
          if (end === lastEnd) return;
          lastEnd = end;
        }
        if (happening) this.add(agent, happening);
      }),
    );
    scope.defer(
      agent.settled.listen(({ request, settlement: { outcome, by } }) => {
        const text = outcome === 'always granted' ? `Always: ${request.text}` : request.text;
        if (SETTLED[outcome]) this.add(agent, [SETTLED[outcome], text], by);
      }),
    );
  }

  save(): Promise<void> {
    return this.presence.save();
  }

  private compare(before: AgentInfo, now: AgentInfo, asked: Set<string>): void {
    const { turn, requests, queueHeld, queued } = now;
    const hadPrompt = before.turn?.number === turn?.number && Boolean(before.turn?.prompt);
    if (turn?.prompt && !hadPrompt) this.add(now, ['prompted', turn.prompt]);
    for (const { id, text } of requests) {
      if (asked.has(id) || before.requests.some((earlier) => earlier.id === id)) continue;
      asked.add(id);
      this.add(now, ['asked', text]);
    }
    if (now.asleep !== before.asleep && now.status !== 'stopped') this.add(now, [now.asleep ? 'slept' : 'woke']);
    // After the end of the turn that is the cause, which is told next.
    if (queueHeld && !before.queueHeld) queueMicrotask(() => this.add(now, ['queue held', counted(queued, 'prompt')]));
  }
}
