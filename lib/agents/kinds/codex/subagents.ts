import { Scope } from '../../../lifetime/scope';
import type { DriverPort } from '../../adapter';
import { emit } from '../../driver/emit';
import type { FileLane } from '../../files/file-lane';
import { JsonTail } from '../../transcript/json-tail';
import { rolloutEventOf } from './rollout';

// Each has a file to poll. Far fewer than this run at once.
const MAX_FOLLOWED = 32;

/** Codex's subagents. No hook tells when one fails, is interrupted or is given more work, but its own rollout does. */
export class Subagents {
  private readonly working: Set<string>;
  private readonly followed = new Map<string, { scope: Scope; rollout: JsonTail }>();

  constructor(
    private readonly port: DriverPort,
    private readonly files: FileLane,
  ) {
    port.scope.defer(() => this.followed.forEach(({ scope }) => scope.close()));
    const kept = port.keep('subagents', () => ({
      working: this.working,
      places: [...this.followed].map(([id, { rollout }]) => ({ id, place: rollout.place })),
    }));
    this.working = kept?.working ?? new Set();
    for (const { id, place } of kept?.places ?? []) if (place) this.add(id).resumeAt(place);
  }

  get atWork(): boolean {
    return this.working.size > 0;
  }

  async follow(id: string, path: string): Promise<void> {
    if (this.followed.has(id) || this.port.scope.closed) return;
    this.makeRoom();
    await this.add(id).follow(path);
  }

  expectLines(): void {
    for (const { rollout } of this.followed.values()) rollout.expectLines();
  }

  started(id: string): void {
    this.set(id, true);
  }

  stopped(id: string): void {
    this.set(id, false);
  }

  private add(id: string): JsonTail {
    const scope = new Scope();
    const rollout = new JsonTail({
      scope,
      files: this.files,
      isBusy: () => this.atWork || this.port.summary().turnRunning,
      onLine: (line) => {
        const type = rolloutEventOf(line)?.type;
        if (type === 'started' || type === 'ended') this.set(id, type === 'started');
      },
    });
    this.followed.set(id, { scope, rollout });
    return rollout;
  }

  private set(id: string, working: boolean): void {
    if (working === this.working.has(id)) return;
    if (working) this.working.add(id);
    else this.working.delete(id);
    emit(this.port, { type: 'background-changed', tasks: this.working.size });
  }

  private makeRoom(): void {
    const resting = [...this.followed.keys()].find((id) => !this.working.has(id));
    if (resting === undefined || this.followed.size < MAX_FOLLOWED) return;
    this.followed.get(resting)?.scope.close();
    this.followed.delete(resting);
  }
}
