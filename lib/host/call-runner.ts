import { setTimeout as delay } from 'node:timers/promises';
import type * as z from 'zod/mini';
import type { ConfigFile } from '../config/config-file';
import { Refusal } from '../errors/refusal';
import type { Caller } from '../protocol/program';
import * as calls from '../session/calls/all';
import type { CallContext, CallDefinition, HostControls, Role } from '../session/calls/call';
import { checkAllowed, isGuarded } from '../session/calls/guard';
import type { Args, CallName, CallOptions, Result } from '../session/calls/types';
import type { Work } from '../session/services';
import type { Session } from '../session/session';

// For a cancelled call to take back what it has done so far.
const CLEAN_UP_PATIENCE_MS = 8000;

/** A call's definition, where its name is known only when it is made. */
type AnyCall = CallDefinition<z.ZodMiniObject, unknown, boolean>;

export const CALLS = calls as Record<CallName, unknown> as Record<CallName, AnyCall>;

export function isCallName(name: string): name is CallName {
  return Object.hasOwn(CALLS, name);
}

export interface CallOrigin extends CallOptions {
  role: Role;
  frontEnd: CallContext['frontEnd'];
  caller: Caller;
  output?: Work['output'];
}

/** Makes every call, from the socket or the workspace, by the policy that its definition declares. */
export class CallRunner {
  /** The calls under way that run a program. */
  private readonly programCalls = new Map<AbortController, Promise<unknown>>();
  private readonly running = new Set<{ name: CallName }>();

  constructor(
    private readonly session: Session,
    private readonly host: HostControls,
    private readonly configFile: ConfigFile,
  ) {}

  /** Those that could not simply be made again. */
  get underWay(): CallName[] {
    const names = [...this.running].map(({ name }) => name);
    return names.filter((name) => CALLS[name].effect !== 'reads' || CALLS[name].runsProgram);
  }

  async make<Name extends CallName>(name: Name, args: Args<Name>, origin: CallOrigin): Promise<Result<Name>> {
    const entry = { name };
    this.running.add(entry);
    try {
      return await this.makeByPolicy(name, args, origin);
    } finally {
      this.running.delete(entry);
    }
  }

  /** Cancels the calls that run a program, and resolves when they have cleaned up. */
  async cancelPrograms(): Promise<void> {
    if (this.programCalls.size === 0) return;
    const reason = new Refusal('shutting-down', 'It was cancelled, since nsq is shutting down.');
    for (const controller of this.programCalls.keys()) controller.abort(reason);
    await Promise.race([Promise.allSettled(this.programCalls.values()), delay(CLEAN_UP_PATIENCE_MS)]);
  }

  private async makeByPolicy<Name extends CallName>(
    name: Name,
    args: Args<Name>,
    origin: CallOrigin,
  ): Promise<Result<Name>> {
    const { session, host, configFile } = this;
    const { role, frontEnd, signal = new AbortController().signal, onProgress = () => undefined } = origin;
    const call = CALLS[name];
    const context = { session, host, role, frontEnd, signal, progress: onProgress };
    if (role === 'viewer' && call.effect !== 'reads') throw new Refusal('read-only', 'This terminal is read-only.');
    // Programs and the guard go by the config. The other calls do not wait for it, so keys in the workspace stay in order.
    const configRead = configFile.refresh();
    if (call.runsProgram || isGuarded(role, name)) await configRead;
    if (call.effect === 'launches' && configFile.mistake) throw configFile.mistake;
    if (isGuarded(role, name)) checkAllowed(call.needs(args, context), session);
    const result = await (call.runsProgram ? this.runWithCaller(call, args, context, origin) : call.run(args, context));
    // What is reported as done survives a crash right after it.
    if (call.effect !== 'reads') await session.state.save();
    return result as Result<Name>;
  }

  private async runWithCaller(
    call: AnyCall,
    args: Record<string, unknown>,
    context: CallContext,
    { caller, output }: CallOrigin,
  ): Promise<unknown> {
    const shutdown = new AbortController();
    const signal = AbortSignal.any([context.signal, shutdown.signal]);
    signal.throwIfAborted();
    const work = { ...context, signal, caller, output };
    const running = Promise.resolve(call.run(args, work));
    this.programCalls.set(shutdown, running);
    try {
      return await running;
    } finally {
      this.programCalls.delete(shutdown);
    }
  }
}
