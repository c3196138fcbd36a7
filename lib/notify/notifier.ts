import type { Config } from '../config/types';
import type { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import { Serial } from '../lifetime/serial';
import type { SessionEvent, AgentInfo } from '../protocol/agent-info';
import type { Environment } from '../protocol/program';
import { TREE_VARIABLE } from '../system/tree-mark';
import { mergeNotifications, type Notification, notificationFor, stillHolds } from './notification';
import { desktopCommand, runNotifier } from './programs';

// Agents that were started together tend to stop together.
const GATHER_MS = 300;
// After a notification, so that a busy minute is not a bell each second.
const QUIET_MS = 2000;
const MAX_WAITING_PROGRAMS = 100;

interface NotifierPorts {
  session: string;
  config: Config;
  terminals: {
    readonly count: number;
    isWatched(agentId: string): boolean;
    /** Gives the environment of a desktop on which no terminal will show it. */
    alert(alert: { title: string; body: string; bell: boolean; terminal: boolean }): Environment | null;
  };
  env: Environment;
  /** Lets the session find whatever a notifier leaves running. */
  mark: string;
  log: (error: unknown) => void;
}

/** Tells the user of agents that they are not looking at. */
export class Notifier {
  private readonly known = new Map<string, AgentInfo>();
  private readonly timer: Timer;
  private readonly programs = new Serial();
  private waitingPrograms = 0;
  private burst: Notification[] = [];
  private env: Environment;

  constructor(
    private readonly ports: NotifierPorts,
    scope: Scope,
  ) {
    this.timer = new Timer(scope);
    this.env = ports.env;
  }

  /** The desktop to notify is that of the latest login. */
  follow(env: Environment): void {
    this.env = env;
  }

  hear({ type, agent }: SessionEvent): void {
    const before = this.known.get(agent.id);
    if (type === 'removed') this.known.delete(agent.id);
    else this.known.set(agent.id, agent);
    const notification = before && notificationFor(before, agent);
    if (!notification || this.ports.terminals.isWatched(agent.id)) return;
    const { command } = this.ports.config.notify;
    if (command) this.run(command, this.env, `${JSON.stringify({ ...notification, session: this.ports.session })}\n`);
    this.burst.push(notification);
    this.timer.setIfIdle(GATHER_MS, () => this.announce());
  }

  private announce(): void {
    const { terminals, config } = this.ports;
    // What was answered or looked at in the meantime is no news.
    const burst = this.burst.filter(
      (each) => stillHolds(each, this.known.get(each.agent.id)) && !terminals.isWatched(each.agent.id),
    );
    this.burst = [];
    if (burst.length === 0) return;
    this.timer.set(QUIET_MS, () => this.announce());
    const { title, body } = mergeNotifications(burst);
    const { bell, terminal, desktop } = config.notify;
    const env = terminals.count > 0 ? terminals.alert({ title, body, bell, terminal }) : this.env;
    if (desktop && env) void desktopCommand(title, body, env).then((command) => command && this.run(command, env));
  }

  private run(command: string[], env: Environment, input?: string): void {
    if (this.waitingPrograms >= MAX_WAITING_PROGRAMS)
      return this.ports.log(new Error('A notification was dropped: the notifier is too slow.'));
    this.waitingPrograms++;
    void this.programs
      .run(() => runNotifier(command, { ...env, [TREE_VARIABLE]: this.ports.mark }, input))
      .catch(this.ports.log)
      .finally(() => this.waitingPrograms--);
  }
}
