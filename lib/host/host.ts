import type { ConfigFile } from '../config/config-file';
import { messageOf, Refusal } from '../errors/refusal';
import { HookServer } from '../hookserver/hook-server';
import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Notifier } from '../notify/notifier';
import type { Args, CallName, Result } from '../protocol/calls';
import type { Attachment } from '../protocol/launcher';
import { LIMITS } from '../protocol/limits';
import type { SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import { refreshSshAgent } from '../session/environment';
import { Session } from '../session/session';
import { openShell } from '../session/shells';
import type { Loaded } from '../store/read-state';
import { counted } from '../text/count';
import { AttachedTerminals } from '../ui/attached-terminals';
import { guardCall, guardDeeds } from './guard';
import { type CallContext, type Handlers, type HostHandlers, sessionHandlers } from './handlers';
import { savingWarning, sessionPortOf } from './session-port';

// Long enough to be read, in a status line that has other things to say.
const REPAIR_NOTICE_MS = 60_000;
// These read the config, so a mistake in it must not pass in silence.
const LAUNCHING: readonly CallName[] = ['run', 'start', 'restart'];

/** Joins a session to its terminals, its hooks and its callers. */
export class Host {
  readonly session: Session;
  /** Everything is saved and ended; the process may go. */
  readonly ended = new Signal();
  private readonly scope = new Scope();
  private readonly hooks: HookServer;
  private readonly views: AttachedTerminals;
  private readonly notifier: Notifier;
  private readonly handlers: Handlers;
  private repair: string | null;
  private resumed: Promise<void> | undefined;
  private shutdown: Promise<void> | undefined;
  private foreground = false;

  constructor(
    private readonly paths: SessionPaths,
    private readonly configFile: ConfigFile,
    { state, warning }: Loaded,
    private readonly starter: Caller,
    private readonly log: (error: unknown) => void,
  ) {
    const { config } = configFile;
    const noticeEnds = Date.now() + REPAIR_NOTICE_MS;
    this.repair = warning;
    this.hooks = new HookServer(LIMITS.hookBytes, log);
    this.session = new Session(state, {
      paths,
      config,
      log,
      openHooks: (handler, scope) => this.hooks.open(handler, scope),
    });
    const workspace = sessionPortOf(this.session, configFile, () => (Date.now() < noticeEnds ? warning : null));
    this.views = new AttachedTerminals(workspace, config, log);
    this.notifier = new Notifier(
      { session: paths.name, config, terminals: this.views, env: starter.env, log },
      this.scope,
    );
    this.handlers = { ...sessionHandlers(this.session), ...this.ownHandlers() };
    for (const { info } of this.session.agents) this.notifier.hear({ type: 'snapshot', agent: info });
    this.scope.defer(this.session.events.listen((event) => this.notifier.hear(event)));
    this.scope.defer(
      this.session.emptied.listen(() => void this.shutDown({ farewell: 'nsq: the last pane has closed.' })),
    );
  }

  get closing(): boolean {
    return this.shutdown !== undefined;
  }

  /** Launches the saved agents, once. */
  resume(): Promise<void> {
    // Saved first: a state that says it is clean would hide these launches from the next host.
    return (this.resumed ??= this.session.keeper.save().then(() => this.session.resume(this.starter)));
  }

  async call<Name extends CallName>(name: Name, args: Args<Name>, context: CallContext): Promise<Result<Name>> {
    try {
      this.configFile.refresh();
      if (this.configFile.mistake && LAUNCHING.includes(name)) throw this.configFile.mistake;
      guardCall(name, args, context.caller, this.session);
      return await this.handlers[name](args, context);
    } catch (error) {
      throw context.gone.aborted ? error : this.asRefusal(error);
    }
  }

  /** For a shell command to print. A repair is told once; a failing disk, for as long as it fails. */
  takeWarning(): string | null {
    const { repair } = this;
    this.repair = null;
    return repair ?? savingWarning(this.session);
  }

  asRefusal(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    this.log(error);
    return new Refusal(
      'internal-error',
      `nsq ran into an error: ${messageOf(error)}. The agents go on; ${this.paths.log} has the details.`,
    );
  }

  async attach(
    terminal: Terminal,
    { readOnly, focus }: Omit<Attachment, 'size'>,
    caller: Caller,
    canDetach: boolean,
  ): Promise<void> {
    const { session } = this;
    this.configFile.refresh();
    guardDeeds(() => [!readOnly && 'keys'], caller, session);
    const focused = focus === null ? null : session.find(focus, true).id;
    const gone = new AbortController();
    terminal.closed.listen(() => gone.abort());
    if (!readOnly) {
      refreshSshAgent(this.paths, caller.env);
      this.notifier.follow(caller.env);
      if (session.agents.length === 0) await openShell(session, null, undefined, caller);
    }
    if (gone.signal.aborted) return;
    this.foreground ||= !canDetach;
    const context = { caller, gone: gone.signal };
    this.views.attach(terminal, {
      caller,
      readOnly,
      focus: focused,
      canDetach,
      call: (name, args) => this.call(name, args, context),
    });
  }

  shutDown({
    bySignal = false,
    farewell = 'nsq is down, and everything is saved. `nsq` brings it back.',
  } = {}): Promise<void> {
    return (this.shutdown ??= (async () => {
      this.scope.close();
      await this.session.shutDown(bySignal).catch(this.log);
      await Promise.all([this.views.detachAll(savingWarning(this.session) ?? farewell), this.hooks.close()]).catch(
        this.log,
      );
      this.session.panes.dispose();
      // After the reply to whoever asked.
      setImmediate(() => this.ended.emit());
    })());
  }

  private ownHandlers(): HostHandlers {
    return {
      up: async () => {
        await this.resume();
        await this.session.keeper.save();
        const { agents } = this.session;
        const running = `${agents.filter(({ launch }) => launch).length} of ${counted(agents.length, 'agent')} running`;
        const troubles = agents.flatMap(({ name, note }) => (note === null ? [] : `${name}: ${note}`));
        return { message: [`Session ${this.paths.name} is up, with ${running}.`, ...troubles].join('\n') };
      },
      down: async ({ force }) => {
        const { keeper } = this.session;
        await keeper.save();
        if (keeper.failure && !force) {
          throw new Refusal(
            'saving-fails',
            `Saving fails: ${keeper.failure}. Shutting down would lose changes, so nsq stays up. Fix that, or use \`nsq down --force\`.`,
          );
        }
        await this.shutDown();
        return { message: `Session ${this.paths.name} is down. \`nsq\` or \`nsq up\` brings it back.` };
      },
      focus: ({ agent }) => {
        const { id, name } = this.session.find(agent, true);
        this.views.focus(id);
        return { message: `Went to ${name}.` };
      },
      detach: async () => {
        if (this.foreground)
          throw new Refusal(
            'cannot-detach',
            'This session runs with --foreground, so it cannot detach. `nsq down` saves and stops it.',
          );
        const { count } = this.views;
        await this.views.detachAll('Detached: the agents go on. `nsq` brings them back.');
        return { message: `Detached ${counted(count, 'terminal')}.` };
      },
    };
  }
}
