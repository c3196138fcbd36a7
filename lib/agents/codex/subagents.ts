import { Scope } from '../../lifetime/scope';
import type { DriverPort } from '../adapter';
import { emit } from '../driver/emit';
import { JsonTail } from '../transcript/json-lines';
import { traceOf } from './rollout';

// Each takes a watch on a file. Far fewer than this run at once.
const MAX_FOLLOWED = 32;

/** Codex's subagents. No hook tells when one fails, is interrupted or is given more work, but its own rollout does. */
export class Subagents {
  private readonly working = new Set<string>();
  private readonly followed = new Map<string, Scope>();

  constructor(private readonly port: DriverPort) {
    port.scope.defer(() => this.followed.forEach((scope) => scope.close()));
  }

  get atWork(): boolean {
    return this.working.size > 0;
  }

  started(id: string, rollout: string | undefined): void {
    this.set(id, true);
    if (rollout === undefined || this.followed.has(id) || this.port.scope.closed) return;
    this.makeRoom();
    const scope = new Scope();
    this.followed.set(id, scope);
    new JsonTail(scope, (line) => {
      const type = traceOf(line)?.type;
      if (type === 'started' || type === 'ended') this.set(id, type === 'started');
    }).follow(rollout);
  }

  stopped(id: string): void {
    this.set(id, false);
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
    this.followed.get(resting)?.close();
    this.followed.delete(resting);
  }
}
