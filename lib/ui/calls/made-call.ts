import { messageOf } from '../../errors/refusal';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Args, CallName, Result } from '../../session/calls/types';

interface CallOf<Name extends CallName> {
  name: Name;
  args: Args<Name>;
  /** The agent that `args.agent` names, as it was before the call. */
  agent: AgentInfo | undefined;
}

/** A call that the workspace has made. A test of its `name` narrows the rest. */
export type MadeCall = { [Name in CallName]: CallOf<Name> }[CallName];
export type AnsweredCall = { [Name in CallName]: CallOf<Name> & { result: Result<Name> } }[CallName];

/** What a call rejects with, so that whoever shows it can still tell what was asked. `cause` is the host's error. */
export class FailedCall extends Error {
  constructor(
    readonly call: MadeCall,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}

export function causeOf(error: unknown): unknown {
  return error instanceof FailedCall ? error.cause : error;
}
