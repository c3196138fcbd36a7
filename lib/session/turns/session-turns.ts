// The turns and checkpoints of all of a session's agents: who overlapped with whom, and what goes when the store is full.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../../errors/refusal';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import { CheckpointStore } from '../../git/checkpoints/store';
import { Serial } from '../../lifetime/serial';
import type { Environment } from '../../protocol/program';
import type { Agent } from '../agent/agent';
import type { SessionServices } from '../services';
import type { StateSaver } from '../state-saver';
import { Folders } from './folders';
import { checkpointsOf, Ledger, type TurnEntry } from './ledger';
import { type RecorderHost, TurnRecorder } from './recorder';

// Neither `wait` nor a shutdown hangs on a folder that does not answer.
const LAST_CHECKPOINT_PATIENCE_MS = 3000;
// Each round of dropping walks the whole store, so it drops this share of the turns.
const DROPPED_AT_ONCE = 1 / 8;
const DROPPED = 'The checkpoints were dropped, to keep the store under checkpoints.max_mb.';

function briefly(work: Promise<unknown>[]): Promise<unknown> {
  return Promise.race([Promise.allSettled(work), delay(LAST_CHECKPOINT_PATIENCE_MS, undefined, { ref: false })]);
}

/** Notes in one turn that the other went on meanwhile. */
function noteOverlap(ledger: Ledger, own: TurnEntry, { id: agentId, name }: Agent, other: TurnEntry): void {
  const from = other.began > own.began ? other.before : null;
  const overlap = { agentId, name, turn: other.number, from, to: own.after === null ? other.after : null };
  ledger.amend(own.number, ({ overlaps }) => ({ overlaps: [...overlaps, overlap] }));
}

export class SessionTurns implements RecorderHost {
  readonly store: CheckpointStore;
  readonly folders: Folders;
  /** One undo or redo at a time, and no turn is dropped during one. */
  readonly restoring = new Serial();
  private readonly sweeping = new Serial();
  private readonly recorders = new Map<Agent, TurnRecorder>();
  private readonly closing = new AbortController();

  constructor(
    readonly services: SessionServices,
    private readonly state: StateSaver,
  ) {
    const { signal } = this.closing;
    this.store = new CheckpointStore(services.paths.checkpoints, process.env as Environment, signal);
    this.folders = new Folders(this.store, services, signal);
  }

  get all(): TurnRecorder[] {
    return [...this.recorders.values()];
  }

  watch(agent: Agent): void {
    const { services } = this;
    const ledger = new Ledger(
      join(services.paths.agents, agent.id),
      () => services.ownsFolder(),
      (error) => services.log(error),
    );
    this.state.follow(ledger.saver, agent.scope);
    this.recorders.set(agent, new TurnRecorder(agent, ledger, this));
  }

  /** Once its ledger has all that has happened so far. */
  async of(agent: Agent): Promise<TurnRecorder> {
    const recorder = this.recorders.get(agent);
    if (!recorder) throw new Refusal('removed', `${agent.name} was removed.`);
    await recorder.settled();
    return recorder;
  }

  /** Resolves when the checkpoint after the last turn of each has been taken and saved. */
  async caughtUp(agents: Agent[]): Promise<void> {
    const saving = async (recorder: TurnRecorder): Promise<void> => {
      await recorder.caughtUp();
      if (recorder.ledger.turns.length > 0) await recorder.ledger.saver.flush();
    };
    await briefly(this.all.filter(({ agent }) => agents.includes(agent)).map(saving));
  }

  /** Its checkpoints go with it. */
  async forget(agent: Agent): Promise<void> {
    const recorder = this.recorders.get(agent);
    if (!recorder) return;
    this.recorders.delete(agent);
    await recorder.ledger.close('dropped');
    void recorder.settled().then(() => {
      const hadCheckpoints = recorder.ledger.turns.some((turn) => checkpointsOf(turn).length > 0);
      this.inBackground(async () => {
        const hadFolder = await this.forgetUnusedFolders();
        if (hadCheckpoints || hadFolder) await this.sweep();
      });
    });
  }

  /** Call it when the agents' processes have ended. */
  async close(): Promise<void> {
    await briefly(this.all.map((recorder) => recorder.caughtUp().then(() => recorder.closeLeftOpen(null))));
    await briefly(this.all.map((recorder) => recorder.settled()));
    await Promise.all(this.all.map(({ ledger }) => ledger.close('saved')));
    this.closing.abort(new Refusal('shutting-down', 'nsq is shutting down.'));
  }

  opened(recorder: TurnRecorder, number: number): void {
    const own = recorder.ledger.find(number);
    if (!own) return;
    const isMeanwhile = ({ top, ended }: TurnEntry): boolean =>
      top === own.top && (ended === null || ended > own.began);
    for (const other of this.all.filter((each) => each !== recorder)) {
      for (const turn of other.ledger.turns.filter(isMeanwhile)) {
        noteOverlap(recorder.ledger, own, other.agent, turn);
        noteOverlap(other.ledger, turn, recorder.agent, own);
      }
    }
  }

  closed({ agent, ledger }: TurnRecorder, number: number): void {
    const to = ledger.find(number)?.after ?? null;
    for (const other of this.all) {
      const open = other.ledger.turns.at(-1);
      if (open?.ended !== null || open.overlaps.length === 0) continue;
      other.ledger.amend(open.number, ({ overlaps }) => ({
        overlaps: overlaps.map((each) => (each.agentId === agent.id && each.turn === number ? { ...each, to } : each)),
      }));
    }
    this.inBackground(() => this.keepUnderCap());
  }

  private inBackground(work: () => Promise<void>): void {
    this.sweeping.run(work).catch((error: unknown) => {
      if (!this.closing.signal.aborted) this.services.log(error);
    });
  }

  private forgetUnusedFolders(): Promise<boolean> {
    return this.folders.forgetAllBut(new Set(this.all.map(({ top }) => top)));
  }

  private async sweep(): Promise<void> {
    await Promise.all(this.all.map(({ ledger }) => ledger.loaded));
    // The ledgers that another host has written name checkpoints that this one knows nothing of.
    if (!(await this.services.ownsFolder())) return;
    const wantedBy = ({ ledger, inUse }: TurnRecorder): Checkpoint[] => [
      ...ledger.turns.flatMap(checkpointsOf),
      ...(ledger.reviewed === null ? [] : [ledger.reviewed]),
      ...inUse.values(),
    ];
    await this.store.keepOnly(() => [...this.folders.latest, ...this.all.flatMap(wantedBy)]);
  }

  private async keepUnderCap(): Promise<void> {
    const isOver = async (): Promise<boolean> => (await this.store.bytes()) > this.folders.capBytes;
    if (!(await isOver())) return;
    await this.forgetUnusedFolders();
    do await this.sweep();
    while ((await isOver()) && (await this.restoring.run(() => this.dropOldest())));
  }

  /** False if there is none to drop. */
  private dropOldest(): boolean {
    const lastUse = ({ turn }: { turn: TurnEntry }): number => Date.parse(turn.restoredAt ?? turn.began);
    const droppable = this.all
      .flatMap(({ ledger }) => ledger.turns.map((turn) => ({ ledger, turn })))
      .filter(({ turn }) => turn.after !== null && turn.changes !== null && turn.unfinished === null)
      .sort((one, other) => lastUse(one) - lastUse(other));
    for (const { ledger, turn } of droppable.slice(0, Math.ceil(droppable.length * DROPPED_AT_ONCE))) {
      const overlaps = turn.overlaps.map((each) => ({ ...each, from: null, to: null }));
      ledger.amend(turn.number, () => ({ before: null, after: null, overlaps, overwritten: [], problem: DROPPED }));
    }
    return droppable.length > 0;
  }
}
