import { setTimeout as delay } from 'node:timers/promises';
import type { Adapter, Driver, DriverPort, DriverSpec, HookAddress, Launch, Relaunch } from '../../agents/adapter';
import { Refusal } from '../../errors/refusal';
import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import type { Pane } from '../../panes/pane';
import type { HookPost } from '../../protocol/hooks';
import { parseKey } from '../../protocol/keys';
import type { Environment } from '../../protocol/program';
import type { Fact } from '../../status/facts';
import { initialState, reduce, type State, summarize } from '../../status/reducer';
import type { Summary } from '../../status/types';
import type { ProcessEntry, ProcessId } from '../../system/process-entry';
import { identify } from '../../system/process-table';
import { hasEnded } from './guest-process';

// A hook's curl gives up after 2.5 seconds, and its reply would be lost.
const HOOK_HELD_MS = 2000;
// More hooks than a CLI has under way at once.
const REPLIES_KEPT = 16;
// Off the path of the echo. A crash can cost this much of what nsq knows about a draft.
const SAVE_AFTER_KEY_MS = 100;

/** Whether a launch has its pane's terminal. A guest can be suspended, and its shell stands behind it. */
type Standing = 'in-front' | 'suspended' | 'behind-guest';

/** The agent's side of a launch. Nothing is called after the launch's scope has closed. */
export interface LaunchOwner extends Pick<
  DriverPort,
  'grantsPermissions' | 'settled' | 'metered' | 'wrote' | 'note' | 'noteTold'
> {
  heard(fact: Fact): void;
  standingChanged(): void;
  /** Saves what the next host needs, this launch included. */
  save(): void;
  exited(code: number, relaunch: Relaunch | null): void;
  /** A CLI that waits for the reply to a hook does nothing until this has resolved, or for two seconds. */
  prepared(): Promise<void>;
  log(error: unknown): void;
}

/** What a launch was prepared from. */
export interface LaunchSetup {
  kind: string;
  spec: DriverSpec;
  address: HookAddress | null;
}

/** All that the next host needs to follow a launch, apart from its environment. */
export interface SavedLaunch extends Omit<LaunchSetup, 'spec'> {
  spec: Omit<DriverSpec, 'env'>;
  bypassesByFlag: boolean;
  standing: Standing;
  state: State;
  /** By the names that the driver's parts gave. */
  kept: Map<string, unknown>;
  replies: Map<string, object>;
}

/** A launch that is about to begin, or one that an earlier host began. */
export type LaunchOrigin =
  { launch: Launch; setup: LaunchSetup } | { adapter: Adapter; saved: SavedLaunch; env: Environment };

/** One process of an agent: joins its pane to its driver, and reduces the driver's facts. */
export class LiveLaunch {
  readonly driver: Driver;
  readonly setup: LaunchSetup;
  /** A process that has ended already may have left children, which its mark still finds. */
  readonly identity: Promise<ProcessId>;
  readonly carriesPrompt: boolean;
  private readonly bypassesByFlag: boolean;
  private currentStanding: Standing = 'in-front';
  private state = initialState();
  private currentSummary = summarize(this.state);
  private readonly keptStates = new Map<string, () => unknown>();
  private inherited = new Map<string, unknown>();
  /** To the latest hooks, by their ids. One that comes again has been taken in, and only needs its reply. */
  private replies = new Map<string, object>();
  private readonly saveAfterKey: Timer;

  /** A `guest` is a process that a shell has started, and that is about to become the launch's program. */
  constructor(
    origin: LaunchOrigin,
    private readonly pane: Pane,
    private readonly scope: Scope,
    private readonly owner: LaunchOwner,
    private readonly guest: ProcessEntry | null = null,
  ) {
    this.saveAfterKey = new Timer(scope);
    if ('saved' in origin) {
      const { kind, spec, address, bypassesByFlag, standing, state, kept, replies } = origin.saved;
      this.setup = { kind, address, spec: { ...spec, env: origin.env } };
      this.bypassesByFlag = bypassesByFlag;
      this.carriesPrompt = false;
      this.currentStanding = standing;
      this.state = { ...this.state, ...state };
      this.currentSummary = summarize(this.state);
      this.inherited = kept;
      this.replies = replies;
      this.driver = origin.adapter.takeOver(this.port(), this.setup.spec, { bypassesPermissions: bypassesByFlag });
    } else {
      this.setup = origin.setup;
      this.bypassesByFlag = origin.launch.bypassesPermissions;
      this.carriesPrompt = origin.launch.carriesPrompt ?? false;
      this.driver = origin.launch.drive(this.port());
    }
    this.listenToPane();
    if (this.driver.needsFocus) scope.defer(pane.keepFocused(this));
    const started = 'launch' in origin && !guest ? pane.spawn(origin.launch.program) : Promise.resolve(pane.pid);
    this.identity = started.then(
      async (pid) => (pid ? await identify(pid) : null) ?? { pid: pid ?? 0, start: 'ended' },
    );
  }

  /** The pane's own process, which for a guest is its shell. Null for the moment that it takes to start. */
  get pid(): number | null {
    return this.pane.pid;
  }

  get summary(): Summary {
    return this.inFront ? this.currentSummary : { ...this.currentSummary, ready: false };
  }

  get standing(): Standing {
    return this.currentStanding;
  }

  get bypassesPermissions(): boolean {
    return this.bypassesByFlag || this.summary.bypassing;
  }

  private get inFront(): boolean {
    return this.standing === 'in-front';
  }

  /** Keys for a guest that has gone would reach its shell, which would run them. */
  private get takesKeys(): boolean {
    return this.inFront && !(this.guest && hasEnded(this.guest));
  }

  stand(standing: Standing): void {
    if (standing === this.standing) return;
    this.currentStanding = standing;
    this.owner.standingChanged();
  }

  /** Its process has ended by itself. */
  exit(code: number): void {
    let relaunch: Relaunch | null = null;
    try {
      relaunch = this.driver.exit?.(code) ?? null;
    } catch (error) {
      this.owner.log(error);
    }
    for (const request of this.summary.requests) this.owner.settled(request, { outcome: 'closed', by: 'cli' });
    this.take({ type: 'exited', code, at: Date.now() });
    this.owner.exited(code, relaunch);
  }

  async hook(payload: unknown, gone: AbortSignal, post: HookPost | null): Promise<object> {
    const earlierReply = post?.isRepeated ? this.replies.get(post.id) : undefined;
    const replying = earlierReply ?? this.driver.hook?.(payload, gone, post?.isRepeated) ?? {};
    const reply = replying instanceof Promise ? ((await replying) as object) : replying;
    if (post) this.replies = new Map([...this.replies, [post.id, reply] as const].slice(-REPLIES_KEPT));
    // After the facts of this hook have reached the record.
    await Promise.resolve();
    if (!this.scope.closed) this.owner.save();
    await Promise.race([this.owner.prepared(), delay(HOOK_HELD_MS, undefined, { ref: false })]);
    return reply;
  }

  /** Serialize it at once, since it shares its objects with the driver. */
  save(): SavedLaunch {
    const { setup, bypassesByFlag, standing, state, replies } = this;
    const spec = { ...setup.spec, prompt: null, env: undefined, listen: undefined };
    const kept = new Map([...this.keptStates].map(([name, stateOf]) => [name, stateOf()]));
    return { ...setup, spec, bypassesByFlag, standing, state, kept, replies };
  }

  private listenToPane(): void {
    const { pane, scope, driver } = this;
    const save = (): void => void (scope.closed || this.owner.save());
    if (driver.output) scope.defer(pane.output.listen(() => this.inFront && driver.output?.()));
    scope.defer(
      pane.reported.listen((text) => {
        if (this.standing === 'behind-guest' || !driver.report) return;
        driver.report(text);
        queueMicrotask(save);
      }),
    );
    scope.defer(pane.resized.listen(() => driver.resized?.()));
    scope.defer(pane.titled.listen((title) => this.inFront && driver.title?.(title)));
    scope.defer(
      pane.typed.listen((input) => {
        if (!this.inFront || !driver.input) return;
        driver.input(input);
        this.saveAfterKey.setIfIdle(SAVE_AFTER_KEY_MS, save);
      }),
    );
    if (!this.guest) scope.defer(pane.exited.listen((code) => this.exit(code)));
  }

  private port(): DriverPort {
    const { pane, scope, owner } = this;
    const whileLive =
      <Arguments extends unknown[]>(run: (...args: Arguments) => void) =>
      (...args: Arguments): void => {
        if (!scope.closed) run(...args);
      };
    return {
      scope,
      keep: <Kept>(name: string, state: () => Kept) => {
        const inherited = this.inherited.get(name) as Kept | undefined;
        this.inherited.delete(name);
        this.keptStates.set(name, state);
        return inherited;
      },
      save: whileLive(() => owner.save()),
      emit: whileLive((fact) => this.take(fact)),
      metered: whileLive((reading) => owner.metered(reading)),
      summary: () => this.currentSummary,
      pid: () => this.guest?.group ?? pane.pid,
      write: whileLive((data) => {
        if (!this.takesKeys || !pane.write(data))
          throw new Refusal('input-not-read', 'Its program does not read its input, so nothing was sent.');
      }),
      press: whileLive((name) => {
        const key = parseKey(name);
        if (!key) throw new Error(`A driver pressed "${name}", which is no key.`);
        if (this.takesKeys) pane.press(key);
      }),
      screenText: () => pane.text(),
      lineBeforeCursor: () => pane.lineBeforeCursor(),
      lineAfterCursor: () => pane.lineAfterCursor(),
      lineBeforeHiddenCursor: () => pane.lineBeforeHiddenCursor(),
      isInLineMode: () => pane.isInLineMode(),
      takesPastes: () => pane.bracketedPaste,
      grantsPermissions: () => !scope.closed && owner.grantsPermissions(),
      settled: whileLive((request, settlement) => owner.settled(request, settlement)),
      wrote: whileLive((files) => owner.wrote(files)),
      note: () => (scope.closed ? null : owner.note()),
      noteTold: whileLive((note) => owner.noteTold(note)),
    };
  }

  private take(fact: Fact): void {
    this.state = reduce(this.state, fact);
    this.currentSummary = summarize(this.state);
    this.owner.heard(fact);
  }
}
