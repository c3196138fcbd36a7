// What clients know of the calls. They import only these types, so they load none of the session.
import type * as z from 'zod/mini';
import type * as calls from './all';

type Calls = typeof calls;

export type CallName = keyof Calls;
export type Args<Name extends CallName> = z.infer<Calls[Name]['args']>;
export type Result<Name extends CallName> = Awaited<ReturnType<Calls[Name]['run']>>;

/** A result as it comes over the socket. An older host may send the message alone. */
export type Reply<Name extends CallName> =
  Result<Name> extends string | null | unknown[] ? Result<Name> : Result<Name> & { message: string };

export interface CallOptions {
  /** Cancels the call. */
  signal?: AbortSignal;
  /** Takes what a slow call has to show meanwhile, such as the output of a set-up command. It may hold controls. */
  onProgress?: (text: string) => void;
}

/** Rejects with a `Refusal` for the user. */
export type Call = <Name extends CallName>(
  name: Name,
  args: Args<Name>,
  options?: CallOptions,
) => Promise<Result<Name>>;
