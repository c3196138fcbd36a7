import { Timer } from '../../../lifetime/timer';
import type { Answer, Request } from '../../../status/types';
import type { DriverPort, Settlement } from '../../adapter';
import { keepFields } from '../../driver/kept';
import type { Requests } from '../../driver/requests';
import { type Ask, commandFor } from './asks';
import type { PluginLink } from './plugin-link';

// A grant that nobody has to give arrives well within this. If it does not, the request is shown after all.
const AUTOMATIC_GRANT_WITHIN_MS = 3000;

/** OpenCode's dialogs, which are answered by id through the plugin. */
export class Dialogs {
  /** Those that are about to be granted with nobody asked, by OpenCode's id. */
  private readonly unshown = new Map<string, Ask>();
  private readonly automaticGrant: Timer;

  constructor(
    private readonly port: DriverPort,
    private readonly requests: Requests<Ask>,
    private readonly link: PluginLink,
    private readonly grantsItself: boolean,
  ) {
    this.automaticGrant = new Timer(port.scope);
    keepFields(port, 'dialogs', this, () => ({ unshown: this.unshown }));
    if (this.unshown.size > 0) this.showUnlessGranted();
  }

  asked(ask: Ask): void {
    const automatic = ask.content.kind === 'permission' && (this.grantsItself || this.port.grantsPermissions());
    if (!automatic) return void this.requests.open(ask.content, ask);
    this.unshown.set(ask.requestID, ask);
    if (!this.grantsItself) this.order(ask, { type: 'yes' });
    this.showUnlessGranted();
  }

  decided(requestID: string, outcome: Settlement['outcome']): void {
    const unshown = this.unshown.get(requestID);
    this.unshown.delete(requestID);
    if (unshown)
      return this.requests.passed(unshown.content, { outcome, by: this.grantsItself ? 'cli' : 'dangerous mode' });
    const entry = this.requests.find((ask) => ask.requestID === requestID);
    if (entry && outcome === 'refused') this.requests.refused(entry);
    else this.requests.close(entry, { outcome, by: 'pane' });
  }

  async answer(request: Request, answer: Answer, settlement: Settlement): Promise<void> {
    const entry = this.requests.claim(request, settlement);
    this.order(entry.handle, answer);
    await this.requests.confirmed(entry);
  }

  private showUnlessGranted(): void {
    this.automaticGrant.set(AUTOMATIC_GRANT_WITHIN_MS, () => {
      for (const late of this.unshown.values()) this.requests.open(late.content, late);
      this.unshown.clear();
    });
  }

  private order(ask: Ask, answer: Answer): void {
    this.link.send(commandFor(ask, answer));
  }
}
