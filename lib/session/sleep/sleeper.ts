import { Refusal } from '../../errors/refusal';
import { Timer } from '../../lifetime/timer';
import type { Agent } from '../agent/agent';
import { ScreenFile } from '../agent/screen-file';
import type { PromptMemory } from '../prompt-memory';
import type { SessionServices } from '../services';
import { HeldInput } from './held-input';
import { backgroundObstacle, obstacleToSleep, sessionsOf } from './obstacles';

// No event tells that work in the background has ended.
const TRY_AGAIN_MS = 60_000;

/** Puts one agent CLI to sleep, when asked or when it has rested for long enough. */
export class Sleeper {
  private readonly timer: Timer;
  private lastUsedMs = performance.now();
  private notingSessions: Promise<void> | null = null;

  /** `folder` is the agent's own, where its screen is kept while it sleeps. */
  constructor(
    private readonly agent: Agent,
    private readonly folder: string,
    private readonly services: SessionServices,
    prompts: PromptMemory,
  ) {
    const { scope, id } = agent;
    this.timer = new Timer(scope);
    new HeldInput(agent, (text) => prompts.keepDraft(id, prompts.draft(id) + text));
    scope.defer(agent.pane.typed.listen(() => (this.lastUsedMs = performance.now())));
    scope.defer(
      agent.events.listen(({ type }) => {
        if (type === 'turn-began' && agent.record.sleep.ownSessions === null)
          this.notingSessions ??= this.noteSessions();
      }),
    );
    scope.defer(agent.preparation.join(() => this.notingSessions));
    scope.defer(
      agent.changed.listen((before) => {
        if (before.asleep && !agent.info.asleep)
          ScreenFile.remove(folder).catch((error: unknown) => services.log(error));
        if (before.status === agent.info.status && before.pid === agent.info.pid) return;
        this.lastUsedMs = performance.now();
        this.schedule();
      }),
    );
    this.schedule();
  }

  /** Refuses if anything would be lost. */
  async sleep(): Promise<void> {
    const { agent } = this;
    const refuse = (obstacle: string | null): void => {
      if (obstacle !== null) throw new Refusal('cannot-sleep', `${agent.name} cannot sleep, since ${obstacle}.`);
    };
    if (agent.record.sleep.asleep) return agent.sleep(() => refuse(obstacleToSleep(agent)));
    const { turn } = agent;
    refuse(obstacleToSleep(agent));
    await this.notingSessions;
    refuse(await backgroundObstacle(agent, this.services.paths));
    await agent.sleep(() =>
      refuse(obstacleToSleep(agent) ?? (agent.turn?.number === turn?.number ? null : 'it has just had a turn')),
    );
    if (agent.phase === 'asleep') await ScreenFile.saveOnce(agent.pane, this.folder);
  }

  /** For a host that has not taken the pane over. */
  restoreScreen(): void {
    if (this.agent.phase === 'asleep') ScreenFile.restoreOnce(this.agent.pane, this.folder);
  }

  /** Call it when the config may have changed. */
  schedule(leastMs = 0): void {
    const afterMs = this.services.config.sleep_after;
    if (afterMs === null || this.agent.info.pid === null) return this.timer.cancel();
    const leftMs = (): number => this.lastUsedMs + afterMs - performance.now();
    this.timer.set(Math.max(leftMs(), leastMs), () => {
      if (leftMs() > 0) return this.schedule();
      this.sleep().catch(() => this.schedule(Math.min(afterMs, TRY_AGAIN_MS)));
    });
  }

  private async noteSessions(): Promise<void> {
    const { agent } = this;
    const { launch } = agent;
    const leaders = await sessionsOf(agent, this.services.paths).catch(() => []);
    this.notingSessions = null;
    if (agent.launch === launch) agent.apply({ type: 'own-sessions-seen', leaders });
  }
}
