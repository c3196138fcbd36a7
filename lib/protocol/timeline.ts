/** A line of `nsq log --json` with no agent. More kinds of event may come. */
export interface TimelineEntry {
  /** ISO 8601. */
  at: string;
  /** The agent's name at the time, and its id. */
  agent: string;
  id: string;
  event:
    | 'added'
    | 'prompted'
    | 'asked'
    | 'granted'
    | 'refused'
    | 'answered'
    | 'finished'
    | 'failed'
    | 'interrupted'
    | 'cut off'
    | 'queue held'
    | 'limited'
    | 'retried'
    | 'no retry'
    | 'over budget'
    | 'slept'
    | 'woke'
    | 'exited'
    | 'stopped'
    | 'started'
    | 'undone'
    | 'redone'
    | 'committed'
    | 'merged'
    | 'pushed'
    | 'removed';
  text: string;
  /** Who settled a request. */
  by: string | null;
}
