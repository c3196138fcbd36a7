import type { DriverPort } from '../../adapter';
import { keepFields } from '../../driver/kept';
import type { Command } from './plugin';

/** The way to the plugin, which keeps a post open for nsq to reply to. */
export class PluginLink {
  private commands: Command[] = [];
  private deliver: ((reply: object) => void) | null = null;

  constructor(port: DriverPort) {
    keepFields(port, 'plugin-link', this, () => ({ commands: this.commands }));
  }

  /** Holds the plugin's post until there is something for it to do. */
  nextCommands(gone: AbortSignal): Promise<object> {
    return new Promise((deliver) => {
      this.deliver?.({});
      this.deliver = deliver;
      gone.addEventListener('abort', () => {
        if (this.deliver === deliver) this.deliver = null;
      });
      this.flush();
    });
  }

  send(command: Command): void {
    this.commands.push(command);
    this.flush();
  }

  private flush(): void {
    if (!this.deliver || this.commands.length === 0) return;
    this.deliver({ commands: this.commands });
    this.commands = [];
    this.deliver = null;
  }
}
