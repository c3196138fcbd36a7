import type { CliTraits } from '../../agents/adapter';
import { adapterFor, adapterOf } from '../../agents/registry';
import type { Departure } from '../launch/guest-runner';
import type { AgentRecord } from './record';

export function cliOf({ identity, guest: { guest, guestStays } }: AgentRecord): CliTraits | null {
  return (guestStays && guest ? adapterFor(guest.kind) : adapterOf(identity)).cli;
}

/** What the user is told of a guest that has gone. */
export function guestProblem(cause: Departure, { guest, conversation }: AgentRecord): string | null {
  const { title, cli } = adapterFor(guest.guest?.kind ?? '');
  if (cause === 'lost-conversation') return `${title} no longer has its conversation.`;
  if (cause === 'rejected-flags')
    return `${title} refused the hooks of nsq. Type it again, and it starts without them.`;
  if (cause === null) return null;
  const resume = conversation.conversation === null ? undefined : cli?.resumeCommand?.(conversation.conversation);
  const wayBack = resume ? ` Its conversation: ${resume.join(' ')}` : '';
  if (cause === 'not-resumed') return `The shell did not start ${title} again.${wayBack}`;
  return `${title} ran inside another program, perhaps a sandbox, so start it again yourself.${wayBack}`;
}
