// Takes the checkpoints around each turn of one agent.
//
// The first has to come before the turn's first edit, and the agent cannot always be made to wait for it:
//
//   prompt, checkpoint, edit     nsq holds the typing or a hook's reply, or the model is still thinking
//   prompt, edit, checkpoint     the hold ran out, or the CLI has no hook that waits
//
// So waiting only makes the first order likely. What proves it is that no file in the checkpoint has changed since a
// moment that is known to come before the turn. If one has, the turn is marked inexact.
import { setTimeout as delay } from 'node:timers/promises';
import { asRefusal } from '../../errors/system-errors';
import { TICK_MS } from '../../git/checkpoints/change-times';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import { type Differences, differencesBetween, filesOf, treesOf } from '../../git/checkpoints/differences';
import { leftOutChanges } from '../../git/checkpoints/left-out';
import { changedSince, type FolderScanner, type Scan } from '../../git/checkpoints/scanner';
import type { CheckpointStore } from '../../git/checkpoints/store';
import { fromRawName, listed, type RawName, realPathOrNull } from '../../git/files';
import { Serial } from '../../lifetime/serial';
import { until } from '../../lifetime/until';
import { sizeOf } from '../../protocol/turns';
import type { Turn } from '../../status/types';
import type { Agent } from '../agent/agent';
import { startOf } from '../agent/part';
import type { AgentEvent } from '../agent/record';
import type { SessionServices } from '../services';
import type { Folders } from './folders';
import type { Ledger, TurnEntry } from './ledger';

// A folder's first checkpoint reads every file.
const FIRST_HOLD_MS = 10_000;
// A checkpoint that was taken for a prompt stands for a turn that begins this soon. Later, the user may have been editing.
const PROMPT_TO_TURN_MS = 5000;
// nsq can hear of a turn that no prompt announced this late, as from a transcript.
const HEARING_LAG_MS = 400;
const LEFT_OUT_KEPT = 50;
const WRITTEN_KEPT = 500;

export interface RecorderHost {
  readonly store: CheckpointStore;
  readonly folders: Folders;
  readonly services: SessionServices;
  /** A turn has got its first checkpoint. */
  opened(recorder: TurnRecorder, number: number): void;
  /** It has got its second. */
  closed(recorder: TurnRecorder, number: number): void;
}

type Taken = { top: string; checkpoint: Checkpoint; doubts: RawName[] } | { problem: string };

/** The checkpoint before a turn. */
interface Opening {
  /** No edit of the turn is earlier. */
  momentMs: number;
  taken: Promise<Taken>;
}

const shown = (names: RawName[]): string => listed(names.map(fromRawName));

/** The changes that may have been made after the turn, by someone else. */
function laterChanges({ changeTimes }: Scan, { files }: Differences, endedMs: number): RawName[] {
  const isLater = (name: RawName): boolean => Math.floor(changeTimes.get(name) ?? 0) > endedMs;
  const folderOf = (name: RawName): RawName => name.slice(0, name.lastIndexOf('/') + 1) || './';
  return files.filter(({ name, to }) => isLater(to ? name : folderOf(name))).map(({ name }) => name);
}

export class TurnRecorder {
  /** The checkout of its latest checkpoint. */
  top: string | null = null;
  /** Checkpoints that the ledger may not have, and that must be kept: a prompt's, and the last that a caller was given. */
  readonly inUse = new Map<'opening' | 'shown', Checkpoint>();
  /** The turns reach the ledger through here, in the order of their events. */
  private readonly steps = new Serial();
  /** Apart from the steps, since one can take long and the next checkpoint must not wait for it. */
  private readonly searches = new Serial();
  private announced: Opening | null = null;
  private held: Promise<unknown> | null = null;
  private isTakenOver = false;
  /** Its last turn, as the host before left it. */
  private inheritedTurn: Turn | null = null;

  constructor(
    readonly agent: Agent,
    readonly ledger: Ledger,
    private readonly host: RecorderHost,
  ) {
    const { scope } = agent;
    this.step(() => ledger.loaded);
    this.step(async () => {
      if (this.isTakenOver) await this.catchUpWithAgent();
      else if (!agent.inTurn)
        await this.closeLeftOpen('nsq was not running when it ended, so it may include later changes.');
    });
    scope.defer(agent.events.listen((event) => this.follow(event)));
    scope.defer(agent.wrote.listen((files) => this.noteWrites(files)));
    scope.defer(
      agent.pane.typed.listen((input) => {
        if (input.type === 'key' && input.key === 'Enter') this.announce();
      }),
    );
    scope.defer(agent.launchingWithPrompt.listen(() => this.announceLaunch()));
    scope.defer(agent.preparation.join(() => this.held));
  }

  /** Resolves when the checkpoints that are due have been taken, so that a change from now on is no part of a past turn. */
  caughtUp(): Promise<void> {
    return this.steps.run(() => undefined);
  }

  /** Resolves when the ledger has all that has happened so far. */
  async settled(): Promise<void> {
    await this.caughtUp();
    await this.searches.run(() => undefined);
  }

  /** Tells the turn that is under way that the changes between these checkpoints were made for another agent. */
  noteForeignChanges({ id: agentId, name }: Agent, from: Checkpoint, to: Checkpoint): void {
    const overlap = { agentId, name, turn: 0, from, to };
    this.ledger.amend(this.agent.turn?.number ?? 0, ({ overlaps }) => ({ overlaps: [...overlaps, overlap] }));
  }

  /** For a turn that the end of a host cuts off, or whose last checkpoint it forestalls. */
  async closeLeftOpen(problem: string | null): Promise<void> {
    const last = this.ledger.turns.at(-1);
    if (!last || last.changes !== null || (last.ended !== null && last.before === null)) return;
    const known = this.agent.turn?.number === last.number ? this.agent.turn : null;
    const cause = last.before === null ? 'nsq ended before it had taken the first.' : problem;
    this.ledger.amend(last.number, () => ({
      ended: last.ended ?? known?.ended ?? new Date().toISOString(),
      outcome: last.outcome ?? known?.outcome ?? 'cut-off',
      problem: last.problem ?? cause,
      wroteUnnamed: true,
    }));
    await this.close(last.number, Infinity);
  }

  private step(work: () => Promise<unknown> | void): void {
    this.steps.run(work).catch((error: unknown) => this.host.services.log(error));
  }

  /** The ledger is written a moment after the record, and the last host may have been taking a checkpoint. */
  private async catchUpWithAgent(): Promise<void> {
    const { ledger, inheritedTurn: turn } = this;
    const last = ledger.turns.at(-1);
    if (turn === null || last?.number !== turn.number || turn.outcome !== null)
      await this.closeLeftOpen('nsq changed hosts as it ended, so it may include later changes.');
    if (turn === null) return;
    if ((last?.number ?? 0) < turn.number)
      ledger.add({ number: turn.number, began: turn.began, prompt: startOf(turn.prompt) });
    else if (turn.outcome !== null) return;
    ledger.amend(turn.number, ({ before, problem }) => ({
      ended: turn.ended,
      outcome: turn.outcome,
      problem: problem ?? (before === null ? 'nsq changed hosts before it had taken the first.' : null),
      wroteUnnamed: true,
    }));
  }

  private follow(event: AgentEvent): void {
    if (event.type === 'taken-over') {
      this.isTakenOver = true;
      this.inheritedTurn = this.agent.turn?.source === 'cli' ? this.agent.turn : null;
    }
    // While the CLI starts, so that the first prompt seldom waits for every file to be read.
    const { cli, launch } = this.agent;
    const cliStarts = cli && launch && ['launched', 'guest-launched', 'taken-over'].includes(event.type);
    if (cliStarts) void this.warmUp().catch(() => undefined);
    if (event.type === 'prompt-typed') this.announce();
    if (!('turn' in event) || event.turn.source !== 'cli') return;
    if (event.type === 'turn-began') this.begin(event.turn);
    else this.update(event.turn);
  }

  private async findScanner(): Promise<FolderScanner> {
    this.top = await this.host.folders.topOf(this.agent);
    return this.host.folders.scannerOf(this.top);
  }

  private async warmUp(): Promise<void> {
    const scanner = await this.findScanner();
    if (!scanner.isWarm && !scanner.busy) await scanner.take();
  }

  /** A prompt may be on its way. */
  private announce(): void {
    const { agent } = this;
    if (!agent.inTurn && agent.cli) this.announced = this.open(Date.now());
  }

  /** Its worktree may be a moment old, so the launch waits until those files' times are certainly before the turn. */
  private announceLaunch(): void {
    const momentMs = Date.now() + TICK_MS + 1;
    this.announced = this.open(momentMs);
    this.holdUntil(Promise.all([this.held, delay(TICK_MS + 1)]));
  }

  private open(momentMs: number): Opening {
    let isFirst = false;
    const take = async (): Promise<Taken> => {
      const scanner = await this.findScanner();
      isFirst = !scanner.isWarm;
      const scan = await scanner.take();
      this.inUse.set('opening', scan.checkpoint);
      return { top: scanner.top, checkpoint: scan.checkpoint, doubts: changedSince(scan, momentMs) };
    };
    const holdMs = this.host.services.config.checkpoints.wait * 1000;
    const patience = async (): Promise<void> => {
      await delay(holdMs, undefined, { ref: false });
      if (isFirst && holdMs > 0) await delay(FIRST_HOLD_MS - holdMs, undefined, { ref: false });
    };
    const taken = take().catch((error: unknown) => ({ problem: this.sentenceFor(error) }));
    this.holdUntil(Promise.race([taken, patience()]));
    return { momentMs, taken };
  }

  private holdUntil(end: Promise<unknown>): void {
    const held = end.then(() => {
      if (this.held === held) this.held = null;
    });
    this.held = held;
  }

  private sentenceFor(error: unknown): string {
    return asRefusal(error, (cause) => this.host.services.log(cause)).message;
  }

  private begin({ number, began, prompt }: Turn): void {
    const { announced, ledger } = this;
    const isForThisTurn = announced !== null && Date.now() - announced.momentMs < PROMPT_TO_TURN_MS;
    const { momentMs, taken } = isForThisTurn ? announced : this.open(Date.now() - HEARING_LAG_MS);
    this.announced = null;
    this.step(async () => {
      const previous = ledger.turns.at(-1);
      ledger.add({ number, began, prompt: startOf(prompt) });
      const opening = await taken;
      if ('problem' in opening) return ledger.amend(number, () => opening);
      const { top, checkpoint: before, doubts } = opening;
      const early = `These changed before its first checkpoint was complete: ${shown(doubts)}.`;
      ledger.amend(number, () => ({ top, before, openedMs: momentMs, problem: doubts.length > 0 ? early : null }));
      // With no rest between the two, what is in doubt may be this turn's and have been counted to the last.
      if (doubts.length > 0 && previous?.ended === began) {
        const mixed = `The next turn began at once, and may have changed these: ${shown(doubts)}.`;
        ledger.amend(previous.number, ({ problem }) => ({ problem: problem ?? mixed }));
      }
      this.host.opened(this, number);
    });
  }

  private update({ number, prompt, ended, outcome }: Turn): void {
    const { agent, ledger } = this;
    // A tool that was cut short has not been heard of, nor has a line for the shell, and with no hooks none has.
    const hasNoHooks = agent.info.notice !== null || agent.record.identity.configured;
    const hasUnheardTools = (outcome ?? 'finished') !== 'finished' || prompt?.[0] === '!' || hasNoHooks;
    this.step(async () => {
      const wasOpen = ledger.find(number)?.ended === null;
      ledger.amend(number, ({ wroteUnnamed }) => ({
        prompt: startOf(prompt),
        ended,
        outcome,
        wroteUnnamed: wroteUnnamed || hasUnheardTools,
      }));
      if (!wasOpen || ended === null) return;
      if (outcome !== 'cut-off') return this.close(number, Date.parse(ended));
      // A process that is being ended can still write.
      await until(agent.updated, () => agent.scope.closed || !agent.inTransition || undefined);
      await this.close(number, Date.now());
    });
  }

  private async close(number: number, endedMs: number): Promise<void> {
    const { store, folders } = this.host;
    const { top = null, before = null, openedMs = 0 } = this.ledger.find(number) ?? {};
    if (top === null || before === null) return;
    const amend = (changes: (turn: TurnEntry) => Partial<TurnEntry>): void => this.ledger.amend(number, changes);
    try {
      const scan = await folders.scannerOf(top).take();
      amend(() => ({ after: scan.checkpoint }));
      const differences = await store.using(() => differencesBetween(store, before, scan.checkpoint));
      const changes = sizeOf(await store.using(async () => filesOf(await treesOf(store, differences), differences)));
      const doubts = laterChanges(scan, differences, endedMs);
      const late = doubts.length > 0 ? `These changed again after it had ended: ${shown(doubts)}.` : null;
      amend(({ problem }) => ({ changes, problem: problem ?? late }));
      void this.searches.run(async () => {
        const leftOut = await leftOutChanges(store, top, differences, openedMs).catch(() => differences.leftOut.to);
        amend(() => ({ leftOut: leftOut.slice(0, LEFT_OUT_KEPT).map(fromRawName) }));
      });
    } catch (error) {
      amend(() => ({ before: null, after: null, problem: this.sentenceFor(error) }));
    }
    this.host.closed(this, number);
  }

  private noteWrites(named: string[]): void {
    const number = this.agent.turn?.number ?? 0;
    this.step(async () => {
      const turn = this.ledger.find(number);
      if (!turn || (named.length === 0 && turn.wroteUnnamed)) return;
      const real = await Promise.all(named.map(async (file) => (await realPathOrNull(file).catch(() => null)) ?? file));
      const written = [...new Set([...turn.written, ...real])];
      const wroteUnnamed = turn.wroteUnnamed || named.length === 0 || written.length > WRITTEN_KEPT;
      this.ledger.amend(number, () => ({ written: written.slice(0, WRITTEN_KEPT), wroteUnnamed }));
    });
  }
}
