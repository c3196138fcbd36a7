import type { Status, Summary } from '../status/types';
import type { SavedAgent } from '../store/state';
import type { AgentCore } from './agent-core';

const EARLIER_CONVERSATIONS_KEPT = 50;

export const isInTurn = (status: Status): boolean => status === 'working' || status === 'needs-you';

/** Its id is kept, so that it can still be resumed by hand. */
export function forgetConversation(saved: SavedAgent): void {
  const { conversation } = saved;
  if (conversation === null) return;
  const others = saved.earlierConversations.filter((id) => id !== conversation);
  saved.earlierConversations = [...others, conversation].slice(-EARLIER_CONVERSATIONS_KEPT);
  saved.conversation = null;
  saved.transcript = null;
}

/** Saves what a launch has learned and the next will need. */
export function noteSummary({ saved, adapter }: AgentCore, summary: Summary): void {
  // While a turn runs, the message of the last one stands.
  if (summary.lastMessage !== null || summary.status === 'finished') saved.lastMessage = summary.lastMessage;
  if (!adapter.cli) return;
  if (summary.conversation !== null && summary.conversation !== saved.conversation) {
    forgetConversation(saved);
    saved.conversation = summary.conversation;
  }
  saved.transcript = summary.transcript ?? saved.transcript;
  saved.bypassed ||= summary.bypassing;
  // An exit leaves it as it was, since a shutdown ends the agents before it ends nsq.
  if (summary.status === 'exited') return;
  // A trust dialog before the first prompt is no turn.
  saved.inTurn = summary.status === 'working' || (summary.status === 'needs-you' && saved.inTurn);
}

/** What a change of status means for the unread mark, the note and the queue. */
export function noteStatusChange(agent: AgentCore, from: Status, to: Status): void {
  if (from === to) return;
  const { saved } = agent;
  if (to === 'finished' || to === 'failed' || to === 'exited') saved.unread = true;
  if (to === 'working' && !agent.adapter.endsByExit) {
    saved.unread = false;
    agent.note = null;
  }
  // Leaving a trust dialog with the first prompt still to come is no interrupt.
  const interrupted = to === 'idle' && isInTurn(from) && !agent.launch?.summary.turnExpected;
  const cutShort = interrupted || to === 'failed' || to === 'exited';
  if (cutShort && saved.queue.length > 0) saved.queueHeld = true;
}
