import { setTimeout as delay } from 'node:timers/promises';
import type { Driver, DriverPort, Launch, Relaunch } from '../../agents/adapter';
import { Refusal } from '../../errors/refusal';
import type { Scope } from '../../lifetime/scope';
import type { Pane } from '../../panes/pane';
import { parseKey } from '../../protocol/keys';
import type { Fact } from '../../status/facts';
import { initialState, reduce, summarize } from '../../status/reducer';
import type { Summary } from '../../status/types';
import type { ProcessEntry, ProcessId } from '../../system/process-entry';
import { identify } from '../../system/process-table';
import { hasEnded } from './guest-process';

// A hook's curl gives up after 2.5 seconds, and its reply would be lost.
const HOOK_HELD_MS = 2000;

/** Whether a launch has its pane's terminal. A guest can be suspended, and its shell stands behind it. */
type Standing = 'in-front' | 'suspended' | 'behind-guest';

/** The agent's side of a launch. Nothing is called after the launch's scope has closed. */
export interface LaunchOwner extends Pick<DriverPort, 'grantsPermissions' | 'settled' | 'wrote' | 'note' | 'noteTold'> {
  heard(fact: Fact): void;
  standingChanged(): void;
  exited(code: number, relaunch: Relaunch | null): void;
  /** A CLI that waits for the reply to a hook does nothing until this has resolved, or for two seconds. */
  prepared(): Promise<void>;
  log(error: unknown): void;
}

/** One process of an agent: joins its pane to its driver, and reduces the driver's facts. */
export class LiveLaunch {
  readonly driver: Driver;
  /** The pane's own process, which for a guest is its shell. */
  readonly pid: number;
  /** A process that has ended already may have left children, which its mark still finds. */
  readonly identity: Promise<ProcessId>;
  readonly carriesPrompt: boolean;
  private readonly bypassesByFlag: boolean;
  private currentStanding: Standing = 'in-front';
  private state = initialState();
  private currentSummary = summarize(this.state);

  /** A `guest` is a process that a shell has started, and that is about to become the launch's program. */
  constructor(
    launch: Launch,
    private readonly pane: Pane,
    private readonly scope: Scope,
    private readonly owner: LaunchOwner,
    private readonly guest: ProcessEntry | null = null,
  ) {
    this.bypassesByFlag = launch.bypassesPermissions;
    this.carriesPrompt = launch.carriesPrompt ?? false;
    const driver = launch.drive(this.port());
    this.driver = driver;
    if (driver.output) scope.defer(pane.output.listen(() => this.inFront && driver.output?.()));
    scope.defer(pane.reported.listen((text) => this.standing !== 'behind-guest' && driver.report?.(text)));
    scope.defer(pane.titled.listen((title) => this.inFront && driver.title?.(title)));
    scope.defer(pane.typed.listen((input) => this.inFront && driver.input?.(input)));
    if (!guest) scope.defer(pane.exited.listen((code) => this.exit(code)));
    const pid = guest ? (pane.pid ?? guest.pid) : pane.spawn(launch.program);
    this.pid = pid;
    this.identity = identify(pid).then((found) => found ?? { pid, start: 'ended' });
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

  async hook(payload: unknown, gone: AbortSignal): Promise<object> {
    const reply = (await this.driver.hook?.(payload, gone)) ?? {};
    await Promise.race([this.owner.prepared(), delay(HOOK_HELD_MS, undefined, { ref: false })]);
    return reply;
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
      emit: whileLive((fact) => this.take(fact)),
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
      isInLineMode: () => pane.isInLineMode(),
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
