import { Timer } from '../../lifetime/timer';
import type { Answer, Request } from '../../status/types';
import type { DriverPort, Settlement } from '../adapter';
import { CLOSED_BY_CLI, GRANTED_BY_NSQ, type Requests, settlementOf } from '../requests';
import { type Ask, commandFor } from './asks';
import type { Command } from './plugin';

// A grant that nobody has to give arrives well within this. If it does not, the request is shown after all.
const AUTOMATIC_GRANT_WITHIN_MS = 3000;
// A refusal mostly ends the turn. Its request stays for that long, so that `working` does not flash in between.
const REFUSAL_ENDS_TURN_WITHIN_MS = 1000;

/** OpenCode's dialogs, which are answered by id through the plugin. */
export class Dialogs {
  private readonly unshown = new Map<string, Ask>();
  /** Who has answered a request, for when OpenCode confirms it. */
  private readonly settlements = new Map<string, Settlement>();
  private readonly refused = new Set<string>();
  private readonly automaticGrant: Timer;
  private readonly refusal: Timer;
  private commands: Command[] = [];
  private deliver: ((reply: object) => void) | null = null;

  constructor(
    private readonly port: DriverPort,
    private readonly requests: Requests<Ask>,
    private readonly grantsItself: boolean,
  ) {
    this.automaticGrant = new Timer(port.scope);
    this.refusal = new Timer(port.scope);
  }

  /** Holds the plugin's post until there is something for it to do. */
  nextCommands(gone: AbortSignal): Promise<object> {
    return new Promise((deliver) => {
      this.deliver?.({});
      this.deliver = deliver;
      gone.addEventListener('abort', () => {
        if (this.deliver === deliver) this.deliver = null;
      });
      this.send();
    });
  }

  asked(ask: Ask): void {
    const automatic = ask.content.kind === 'permission' && (this.grantsItself || this.port.grantsPermissions());
    if (!automatic) return void this.requests.open(ask.content, ask);
    this.unshown.set(ask.requestID, ask);
    if (this.grantsItself) this.settlements.set(ask.requestID, { outcome: 'granted', by: 'cli' });
    else this.order(ask, { type: 'yes' }, GRANTED_BY_NSQ);
    this.automaticGrant.set(AUTOMATIC_GRANT_WITHIN_MS, () => {
      for (const late of this.unshown.values()) this.requests.open(late.content, late);
      this.unshown.clear();
    });
  }

  decided(requestID: string, outcome: Settlement['outcome']): void {
    const settlement: Settlement = { outcome, by: this.settlements.get(requestID)?.by ?? 'pane' };
    this.settlements.set(requestID, settlement);
    if (outcome !== 'refused') return this.close(requestID);
    this.refused.add(requestID);
    this.refusal.set(REFUSAL_ENDS_TURN_WITHIN_MS, () => this.closeRefused());
  }

  closeRefused(): void {
    for (const requestID of [...this.refused].reverse()) this.close(requestID);
  }

  /** Nothing waits on the answers of a session that has stopped. */
  closeAllOf(sessionID: string): void {
    for (const { handle } of this.requests.all.toReversed()) {
      if (handle.sessionID === sessionID) this.close(handle.requestID);
    }
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    const entry = this.requests.byId(request.id);
    if (!entry) return;
    this.order(entry.handle, answer, settlement);
    await this.requests.confirmed(entry);
  }

  async grantOpen(): Promise<void> {
    const permissions = this.requests.all.filter(({ request }) => request.kind === 'permission');
    await Promise.all(permissions.map(({ request }) => this.answer(request, { type: 'yes' }, GRANTED_BY_NSQ)));
  }

  private close(requestID: string): void {
    const settlement = this.settlements.get(requestID) ?? CLOSED_BY_CLI;
    const unshown = this.unshown.get(requestID);
    for (const collection of [this.settlements, this.refused, this.unshown]) collection.delete(requestID);
    if (unshown) this.requests.passed(unshown.content, settlement);
    else
      this.requests.close(
        this.requests.find((ask) => ask.requestID === requestID),
        settlement,
      );
  }

  private order(ask: Ask, answer: Answer, settlement: Settlement): void {
    this.settlements.set(ask.requestID, settlement);
    this.commands.push(commandFor(ask, answer));
    this.send();
  }

  private send(): void {
    if (!this.deliver || this.commands.length === 0) return;
    this.deliver({ commands: this.commands });
    this.commands = [];
    this.deliver = null;
  }
}
