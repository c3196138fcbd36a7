import type { ConfigFile } from '../config/config-file';
import { Refusal } from '../errors/refusal';
import { asRefusal } from '../errors/system-errors';
import { HookServer } from '../hookserver/hook-server';
import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Notifier } from '../notify/notifier';
import type { Attachment } from '../protocol/launcher';
import { LIMITS } from '../protocol/limits';
import type { Focused } from '../protocol/messages';
import type { SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import type { HostControls } from '../session/calls/call';
import { checkAllowed, roleOf } from '../session/calls/guard';
import { openShell } from '../session/calls/launching';
import type { Args, Call, CallName, Result } from '../session/calls/types';
import { SshAgentLink } from '../session/launch/ssh-agent-link';
import { Session } from '../session/session';
import { Takeover } from '../session/takeover';
import type { Loaded } from '../store/read-state';
import { endSessionProcesses, treeMark } from '../store/survivors';
import { endAllJobs } from '../system/jobs';
import { AttachedTerminals } from '../ui/attached-terminals';
import { type CallOrigin, CallRunner, CALLS } from './call-runner';
import type { FolderClaim } from './folder-claim';
import type { Handover } from './handover';
import { HeapTrimmer } from './heap-trimmer';
import type { Keeper } from './keeper';
import { OtherSessions } from './other-sessions';
import { sessionPortOf } from './session-port';
import { Succession } from './succession';
import { Warnings } from './warnings';

const DELETED =
  "The session's folder was deleted, so nsq has saved it again. Restart each agent CLI, since its hooks were kept there.";
const DISPLACED = "nsq has stopped: the session's folder was deleted, and another nsq has taken its place.";

interface HostParts {
  paths: SessionPaths;
  configFile: ConfigFile;
  claim: FolderClaim;
  /** Whoever started the host. The saved agents resume with their environment. */
  starter: Caller;
  /** Null with --foreground. */
  keeper: Keeper | null;
  /** From the last host, if this one takes over. */
  handover: Handover | null;
  log: (error: unknown) => void;
}

/** Joins a session to its terminals, its hooks and its callers. */
export class Host {
  readonly session: Session;
  readonly warnings: Warnings;
  /** Everything is saved and ended; the process may go. */
  readonly ended = new Signal();
  /** Null with --foreground. */
  readonly succession: Succession | null;
  readonly takeover: Takeover | null;
  private readonly scope = new Scope();
  private readonly hooks: HookServer;
  private readonly terminals: AttachedTerminals;
  private readonly notifier: Notifier;
  private readonly others: OtherSessions;
  private readonly calls: CallRunner;
  private leftoversEnded: Promise<void> | undefined;
  private resumed: Promise<void> | undefined;
  private shutdown: Promise<void> | undefined;
  private foreground = false;

  constructor(
    private readonly parts: HostParts,
    loaded: Loaded,
  ) {
    const { paths, configFile, claim, starter, keeper, handover, log } = parts;
    const { config } = configFile;
    const { scope } = this;
    this.hooks = new HookServer(LIMITS.hookBytes, log, handover?.hooks);
    this.takeover = handover && new Takeover(handover.agents, loaded.state);
    const session = new Session(
      loaded.state,
      {
        paths,
        config,
        log,
        sshAgent: new SshAgentLink(paths.sshAgent, scope),
        openHooks: (handler, launch) => this.hooks.open(handler, launch),
        reopenHooks: (address, handler, launch) => this.hooks.reopen(address, handler, launch),
        canBeTakenOver: keeper !== null,
        ownsFolder: () => claim.confirm(),
      },
      this.takeover,
    );
    this.session = session;
    this.warnings = new Warnings(session, configFile);
    if (loaded.warning) this.warnings.announce(loaded.warning);
    this.others = new OtherSessions(paths, scope);
    this.terminals = new AttachedTerminals(sessionPortOf(session, this.warnings, this.others), config, log);
    this.calls = new CallRunner(session, this.controls(), configFile);
    const { hooks, calls } = this;
    this.succession = keeper && new Succession({ session, hooks, calls, claim, keeper, isClosing: () => this.closing });
    this.notifier = new Notifier(
      {
        session: paths.name,
        config,
        terminals: this.terminals,
        env: starter.env,
        mark: treeMark(paths, 'notifier'),
        log,
      },
      scope,
    );
    for (const { info } of session.agents) this.notifier.hear({ type: 'snapshot', agent: info });
    scope.defer(session.events.listen((event) => this.notifier.hear(event)));
    scope.defer(configFile.changed.listen(() => session.configChanged()));
    scope.defer(configFile.changed.listen(() => this.terminals.configChanged()));
    if (process.features.inspector) scope.defer(session.panes.output.listen(new HeapTrimmer(scope).noteOutput));
    scope.defer(session.emptied.listen(() => void this.shutDown({ farewell: 'nsq: the last pane has closed.' })));
    scope.defer(claim.lost.listen(() => void this.shutDown({ farewell: DISPLACED })));
    claim.regained.listen(() => {
      session.state.saveAllAgain();
      this.warnings.announce(DELETED);
    });
  }

  get closing(): boolean {
    return this.shutdown !== undefined;
  }

  /** Launches the saved agents, once. */
  resume(): Promise<void> {
    // Saved first: a state that says it is clean would hide these launches from the next host.
    this.resumed ??= Promise.all([this.session.state.save(), this.endLeftovers()]).then(() =>
      this.session.resume(this.parts.starter),
    );
    return this.resumed;
  }

  async call<Name extends CallName>(name: Name, args: Args<Name>, origin: CallOrigin): Promise<Result<Name>> {
    try {
      if (this.takeover && (CALLS[name].runsProgram || CALLS[name].effect === 'launches')) await this.endLeftovers();
      return await this.calls.make(name, args, origin);
    } catch (error) {
      throw error === origin.signal?.reason ? error : this.asRefusal(error);
    }
  }

  asRefusal(error: unknown): Refusal {
    const { paths, log } = this.parts;
    const refusal = asRefusal(error, log);
    if (refusal === error || refusal.code !== 'internal-error') return refusal;
    return new Refusal(refusal.code, `${refusal.message} The agents go on; ${paths.log} has the details.`);
  }

  async attach(
    terminal: Terminal,
    { readOnly, focus, lastFocus, wasCovered }: Omit<Attachment, 'size'>,
    caller: Caller,
    /** Sends to the terminal's client. Null with --foreground, which has none to detach to. */
    tell: ((message: Focused) => void) | null,
  ): Promise<void> {
    const { session } = this;
    const gone = new AbortController();
    terminal.closed.listen(() => gone.abort());
    await this.parts.configFile.refresh();
    const role = readOnly ? 'viewer' : roleOf(caller.env, session);
    if (role === 'agent') checkAllowed(['keys'], session);
    const agentId = focus === null ? (lastFocus ?? null) : session.find(focus, true).id;
    const wasEmpty = !readOnly && session.agents.length === 0;
    if (!readOnly) {
      await session.services.sshAgent.prefer(caller.env);
      terminal.closed.listen(() => void session.services.sshAgent.demote(caller.env));
      this.notifier.follow(caller.env);
      if (session.agents.length === 0) await this.openFirstShell(caller);
    }
    if (gone.signal.aborted) return;
    const canDetach = tell !== null;
    this.foreground ||= !canDetach;
    // What the user has asked for goes on after they detach. Only the workspace itself cancels it.
    const call: Call = (name, args, options) =>
      this.call(name, args, { ...options, role, frontEnd: 'workspace', caller });
    const focused = (agent: string | null, isCovered: boolean): void => {
      if (lastFocus !== undefined) tell?.({ type: 'focused', agent, isCovered });
    };
    this.terminals.attach(terminal, {
      caller,
      readOnly,
      focus: agentId,
      focused,
      isReturning: Boolean(lastFocus),
      wasCovered,
      canDetach,
      wasEmpty,
      call,
    });
    void this.others.look();
  }

  shutDown({
    bySignal = false,
    farewell = 'nsq is down, and everything is saved. `nsq` brings it back.',
  } = {}): Promise<void> {
    this.shutdown ??= this.endEverything(bySignal, farewell);
    return this.shutdown;
  }

  /** Before anything new is started, which would carry the same marks. */
  private async endLeftovers(): Promise<void> {
    await (this.leftoversEnded ??= this.takeover?.endLeftovers(this.parts.paths).catch(this.parts.log));
  }

  /** Not as a call, since the first frame should not wait for the disk. */
  private async openFirstShell(caller: Caller): Promise<void> {
    const work = { caller, signal: new AbortController().signal, progress: () => undefined };
    await this.endLeftovers();
    await openShell(this.session, undefined, {}, work);
  }

  private async endEverything(bySignal: boolean, farewell: string): Promise<void> {
    const { paths, claim, log } = this.parts;
    this.scope.close();
    await this.parts.keeper?.dismiss();
    await this.calls.cancelPrograms();
    await this.session.shutDown(bySignal).catch(log);
    await Promise.all([this.terminals.detachAll(this.warnings.saving ?? farewell), this.hooks.close()]).catch(log);
    await endAllJobs();
    // What a job has sent out of its process group. Another host in this folder would use the same marks.
    if (claim.held) await endSessionProcesses(paths).catch(log);
    this.session.panes.dispose();
    // After the reply to whoever asked.
    setImmediate(() => this.ended.emit());
  }

  private controls(): HostControls {
    return {
      resume: () => this.resume(),
      shutDown: () => this.shutDown(),
      reload: (command, asker) => {
        if (this.succession) return this.succession.reload(command, asker);
        throw new Refusal(
          'cannot-reload',
          'This session runs with --foreground, so it cannot reload. Quit it and start it again.',
        );
      },
      focus: (agentId) => this.terminals.focus(agentId),
      focusedAgents: () => this.terminals.focusedAgents(),
      detachAll: async () => {
        if (this.foreground)
          throw new Refusal('cannot-detach', 'This session runs with --foreground, so it cannot detach.');
        const { count } = this.terminals;
        await this.terminals.detachAll('Detached: the agents go on. `nsq` brings them back.');
        return count;
      },
    };
  }
}
