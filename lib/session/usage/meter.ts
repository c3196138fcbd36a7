import { isDeepStrictEqual } from 'node:util';
import { FileLane } from '../../agents/files/file-lane';
import type { Reading, RecordMetering } from '../../agents/metering';
import { Serial } from '../../lifetime/serial';
import { Signal } from '../../lifetime/signal';
import { Timer } from '../../lifetime/timer';
import { until } from '../../lifetime/until';
import { type LedgerLine, UsageLedger, withContext } from '../../store/usage-ledger';
import type { Agent } from '../agent/agent';
import type { AgentEvent } from '../agent/record';
import type { LedgerFile } from './ledger-file';
import { readLinesFrom } from './record-reader';

// How far a budget can lag behind a turn.
const READ_EVERY_MS = 1000;
// A record is written up to a second after the hook that tells of the same thing.
const READS_AT_REST = 3;
// A status line runs some 300 ms after a response.
const COST_FOLLOWS_WITHIN_MS = 1500;
// A later one is for a call that the record leaves out.
const COST_BELONGS_WITHIN_MS = 5000;
// JSON has no infinity.
const NEVER_MS = Number.MAX_SAFE_INTEGER;

export interface TimedReading {
  reading: Reading;
  atMs: number;
}

/** A conversation's record, and how to read it. */
interface Source {
  metering: RecordMetering;
  transcript: string | null;
}

/** Counts what one agent spends. It outlives each launch, so what a CLI wrote just before it ended still counts. */
export class Meter {
  /** The readings that are no spending. */
  readonly heard = new Signal<TimedReading>();
  /** A response has been counted. */
  readonly counted = new Signal();
  ledger = new UsageLedger();
  private readonly steps = new Serial();
  private readonly files = new FileLane();
  private readonly nextRead: Timer;
  private readsLeft = 0;
  private source: Source | null = null;
  private conversation: string | null;
  private cli: string | null = null;
  private lastResponseMs = 0;
  /** When the CLI last told its cost apart from a response. */
  private lastCostMs: number | null = null;

  constructor(
    private readonly agent: Agent,
    private readonly file: LedgerFile,
    private readonly log: (error: unknown) => void,
  ) {
    const { scope } = agent;
    this.nextRead = new Timer(scope);
    this.conversation = agent.record.conversation.conversation;
    const source = this.currentSource();
    void this.step(async () => {
      this.ledger = await UsageLedger.read(file.path);
      this.lastResponseMs = this.ledger.expenses.at(-1)?.atMs ?? 0;
      this.source = source;
      // The last host may have ended before it had read all.
      if (agent.turn) await (agent.launch ? this.readRecords() : this.end());
    });
    scope.defer(agent.events.listen((event) => this.follow(event)));
    scope.defer(agent.metered.listen((reading) => this.hear(reading)));
  }

  /** Resolves when all that the CLI has written by now is counted. */
  read(): Promise<void> {
    return this.step(() => this.readRecords());
  }

  /** As `read`, and waits a moment for the cost of the last response if the CLI tells that late. */
  async catchUp(): Promise<void> {
    await this.read();
    const waitMs = Math.min(this.lastResponseMs - Date.now(), 0) + COST_FOLLOWS_WITHIN_MS;
    const hasCost = (): true | undefined => (this.lastCostMs ?? Infinity) > this.lastResponseMs || undefined;
    if (waitMs > 0 && this.agent.atRest)
      await until(this.heard, hasCost, AbortSignal.timeout(waitMs)).catch(() => false);
    await this.file.saver.flush();
  }

  /** Call it once the agent's processes have ended. */
  async close(why: 'removed' | 'shut down'): Promise<void> {
    await this.step(() => this.end());
    await this.file.close();
    if (why === 'removed') await this.file.replace(this.ledger.summary(this.agent.name)).catch(this.log);
  }

  private currentSource(): Source | null {
    const { cli, record } = this.agent;
    return cli?.metering ? { metering: cli.metering, transcript: record.conversation.transcript } : null;
  }

  private step(work: () => Promise<void> | void): Promise<void> {
    this.cli = this.agent.info.cli ?? this.cli;
    return this.steps
      .run(async () => {
        await work();
        this.publish();
      })
      .catch(this.log);
  }

  private follow(event: AgentEvent): void {
    switch (event.type) {
      case 'account-seen':
        this.lastCostMs = null;
        return this.begin({ isNewConversation: false });
      case 'conversation-reported':
      case 'conversation-lost': {
        const { conversation } = this.agent.record.conversation;
        // The first is named once it has a prompt, and its response may be on its way.
        if (this.conversation !== null && conversation !== this.conversation) this.begin({ isNewConversation: true });
        this.conversation = conversation;
        const source = this.currentSource();
        return void this.step(() => void (this.source = source));
      }
      case 'turn-began':
      case 'turn-ended':
      case 'taken-over':
        this.readsLeft = READS_AT_REST;
        return this.readSoon();
      case 'ended':
        return event.by === 'exit' ? void this.step(() => this.end()) : undefined;
      case 'processes-gone':
      case 'guest-left':
        return void this.step(() => this.end());
      case 'renamed':
      case 'git-looked':
        return void this.step(() => void (this.ledger.owner && this.noteOwner()));
      default:
    }
  }

  /** From now on, what a record has from before is not this agent's, or has been counted. */
  begin({ isNewConversation }: { isNewConversation: boolean }): void {
    const sinceMs = Date.now();
    const source = this.currentSource();
    this.conversation = this.agent.record.conversation.conversation;
    void this.step(async () => {
      if (this.agent.turn) await this.readRecords();
      this.add({ sinceMs });
      this.source = source;
      if (isNewConversation) this.take({ type: 'context', used: null }, sinceMs);
    });
  }

  /** Whatever its conversation spends until the next launch, it spends outside nsq. */
  private async end(): Promise<void> {
    if (this.ledger.sinceMs === NEVER_MS || !this.agent.turn) return;
    await this.readRecords();
    this.add({ sinceMs: NEVER_MS });
  }

  private readSoon(): void {
    if (!this.agent.cli?.metering) return;
    this.nextRead.setIfIdle(READ_EVERY_MS, () => {
      void this.read().then(() => (this.agent.inTurn || --this.readsLeft > 0) && this.readSoon());
    });
  }

  private hear(reading: Reading): void {
    const atMs = Date.now();
    void this.step(async () => {
      const isLate = reading.type === 'spent' && reading.late;
      // Such a reading belongs to the turn of the last response, though the next turn may have begun.
      if (isLate) await this.readRecords();
      if (isLate) this.lastCostMs = atMs;
      this.take(reading, isLate && atMs - this.lastResponseMs < COST_BELONGS_WITHIN_MS ? this.lastResponseMs : atMs);
      if (isLate) this.heard.emit({ reading, atMs });
    });
  }

  private async readRecords(): Promise<void> {
    if (!this.source) return;
    const { metering, transcript } = this.source;
    const beside = transcript && (await this.files.run(transcript, async () => metering.recordsBeside?.(transcript)));
    for (const path of new Set([...(transcript ? [transcript] : []), ...(beside || []), ...this.ledger.openRecords])) {
      const offset = this.ledger.offsets.get(path) ?? 0;
      const end = await readLinesFrom({ path, offset, files: this.files }, metering.markers, (line) =>
        this.takeLine(line, metering, path === transcript),
      );
      if (end !== offset) this.add({ record: path, offset: end });
    }
  }

  /** A subagent has a context of its own, and its failure does not end the turn. */
  private takeLine(line: unknown, metering: RecordMetering, isMain: boolean): void {
    const atMs = Date.parse(String((line as { timestamp?: unknown } | null)?.timestamp)) || Date.now();
    const isOurs = atMs >= this.ledger.sinceMs;
    for (const reading of metering.readingsOf(line)) {
      const describesConversation = reading.type === 'context' || reading.type === 'provider';
      if (reading.type === 'spent' ? isOurs : isMain && (isOurs || describesConversation)) this.take(reading, atMs);
    }
  }

  private take(reading: Reading, atMs: number): void {
    if (reading.type === 'spent') {
      const { id, spent, late } = reading;
      // No cost yet is not a cost of nothing.
      if (late && !spent.cost) return;
      this.noteOwner();
      if (!this.add({ id, atMs, spent }) || late) return;
      this.lastResponseMs = Math.max(this.lastResponseMs, atMs);
      this.counted.emit();
    } else if (reading.type === 'context') {
      const before = this.ledger.context;
      const { used = before.used, size = before.size } = reading;
      if (used !== before.used || size !== before.size) this.add({ atMs, context: { used, size } });
    } else if (reading.type === 'record') {
      const { path } = reading;
      if (!this.ledger.openRecords.has(path)) this.add({ record: path, offset: this.ledger.offsets.get(path) ?? 0 });
    } else this.heard.emit({ reading, atMs });
  }

  private noteOwner(): void {
    const { name, info } = this.agent;
    const known = this.ledger.owner;
    const cli = this.cli ?? known?.cli ?? info.kind;
    const owner = { name, cli, repository: info.repository ?? known?.repository ?? null, removed: false };
    if (!isDeepStrictEqual(owner, known)) this.add({ owner });
  }

  private add(line: LedgerLine): boolean {
    const isNew = this.ledger.take(line);
    if (isNew) this.file.add(line);
    return isNew;
  }

  private publish(): void {
    const usage = withContext(this.ledger.total, this.ledger.context);
    if (!isDeepStrictEqual(usage, this.agent.record.usage.usage)) this.agent.apply({ type: 'usage-counted', usage });
  }
}
