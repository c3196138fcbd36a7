import { Gh } from '../../git/gh';
import { askAboutPullRequest } from '../../git/pull-request';
import { currentMoment } from '../../lifetime/clock';
import { Timer } from '../../lifetime/timer';
import type { Environment } from '../../protocol/program';
import type { Agent } from '../agent/agent';
import { ASK_EVERY_MS, nextAskInMs } from '../agent/parts/pull-request';

/** Asks gh about each agent's pull request once a minute, for as long as that is open. */
export class PullRequestWatcher {
  /** That of whoever pushed last. It may hold a token, so it is never saved, and a new host starts with its own. */
  private readonly environments = new WeakMap<Agent, Environment>();

  useEnvironment(agent: Agent, env: Environment): void {
    this.environments.set(agent, env);
  }

  watch(agent: Agent): void {
    const { scope } = agent;
    const timer = new Timer(scope);
    let asking = new AbortController();
    const ask = (): void => {
      const { pullRequest } = agent.record.pullRequest;
      if (pullRequest?.state !== 'open') return;
      asking.abort();
      asking = new AbortController();
      timer.set(ASK_EVERY_MS, ask);
      void this.askAbout(agent, pullRequest.url, asking.signal);
    };
    const schedule = (): void => {
      const waitMs = nextAskInMs(agent.record.pullRequest, currentMoment());
      if (waitMs !== null) timer.set(waitMs, ask);
    };
    scope.defer(() => asking.abort());
    scope.defer(
      agent.events.listen(({ type }) => {
        // An answer that is on its way is about the commit before.
        if (type === 'commits-pushed') asking.abort();
        if (type === 'pull-request-found') schedule();
      }),
    );
    schedule();
  }

  private async askAbout(agent: Agent, url: string, signal: AbortSignal): Promise<void> {
    agent.apply({ type: 'pull-request-asked' });
    // Outside the repository, so that nothing in its config runs unasked.
    const gh = new Gh('/', this.environments.get(agent) ?? (process.env as Environment), signal);
    const answer = await askAboutPullRequest(gh, url).catch(() => null);
    if (!signal.aborted) agent.apply({ type: 'pull-request-answered', url, answer });
  }
}
