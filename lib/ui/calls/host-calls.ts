import type { AgentInfo } from '../../protocol/agent-info';
import type { Args, Call, CallName, CallOptions, Result } from '../../session/calls/types';
import type { Keymap } from '../input/keymap';
import { type AnsweredCall, FailedCall, type MadeCall } from './made-call';
import { resultText } from './result-text';

interface CallingWorkspace {
  readonly agents: readonly AgentInfo[];
  readonly keymap: Keymap;
  say(text: string): void;
  showError(error: unknown): void;
}

/** The one way from a workspace to the host. */
export class HostCalls {
  constructor(
    private readonly call: Call,
    private readonly workspace: CallingWorkspace,
  ) {}

  /** Shows nothing. Rejects with a `FailedCall`. */
  async make<Name extends CallName>(name: Name, args: Args<Name>, options?: CallOptions): Promise<Result<Name>> {
    const made = this.describe(name, args);
    try {
      return await this.call(name, args, options);
    } catch (error) {
      throw new FailedCall(made, error);
    }
  }

  /** Shows the result. A failure is the caller's to show, as a dialog does beside what was typed. */
  async makeAndShow<Name extends CallName>(name: Name, args: Args<Name>, options?: CallOptions): Promise<void> {
    const made = this.describe(name, args);
    const result = await this.make(name, args, options);
    const text = resultText({ ...made, result } as AnsweredCall, this.workspace.keymap);
    if (text !== null) this.workspace.say(text);
  }

  /** Does not wait. The bottom line shows the result or the failure. */
  start<Name extends CallName>(name: Name, args: Args<Name>): void {
    this.makeAndShow(name, args).catch((error) => this.workspace.showError(error));
  }

  private describe(name: CallName, args: object): MadeCall {
    const agent = 'agent' in args ? this.workspace.agents.find(({ id }) => id === args.agent) : undefined;
    return { name, args, agent } as MadeCall;
  }
}
