import type { Fact } from '../../status/facts';
import type { LifeEvent } from './part';

/** What a fact means for the record, apart from its turns. */
export function eventOf(fact: Fact): LifeEvent | null {
  if (fact.type === 'message') return { type: 'message-reported', text: fact.text };
  if (fact.type === 'conversation-lost' || fact.type === 'interrupt-confirmed') return { type: fact.type };
  if (fact.type === 'model-changed') return { type: 'model-reported', model: fact.model };
  if (fact.type === 'mode-changed') return { type: 'mode-reported', mode: fact.mode };
  if (fact.type === 'folder-changed') return { type: 'folder-reported', folder: fact.folder };
  if (fact.type === 'bypass-changed' && fact.bypassing) return { type: 'bypass-reported' };
  if (fact.type !== 'conversation-changed') return null;
  return { type: 'conversation-reported', conversation: fact.conversation, transcript: fact.transcript };
}
