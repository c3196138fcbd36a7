import { findCheckout } from '../git/repository';
import type { Placement } from '../panes/layout/layout';
import type { SessionPaths } from '../protocol/paths';
import type { Agent } from './agent/agent';
import type { AgentRecord } from './agent/record';
import { backgroundGit } from './checkout/worktrees';

/** Keeps each repository's panes in tabs of their own. */
export class RepositoryTabs {
  /** By folder, for the agents that git has not looked at yet. */
  private readonly found = new Map<string, string | null>();

  constructor(
    private readonly agents: () => Agent[],
    private readonly paths: SessionPaths,
  ) {}

  /** Leaves alone a placement that the user has chosen. */
  async place({ identity, checkout }: AgentRecord, placement: Placement): Promise<Placement> {
    if (placement.tab !== undefined || placement.newTab || placement.beside) return placement;
    // The first pane has nothing to join, and the first frame should not wait for git.
    if (identity.kind === 'shell' && this.agents().length === 0) return placement;
    const folder = checkout.worktree?.checkout ?? identity.cwd;
    const repository = (await findCheckout(backgroundGit(folder, this.paths)).catch(() => null))?.repository ?? null;
    for (const known of this.found.keys())
      if (!this.agents().some(({ info }) => info.cwd === known)) this.found.delete(known);
    this.found.set(identity.cwd, repository);
    return { belongsWith: (id) => this.agents().some((agent) => agent.id === id && this.isIn(agent, repository)) };
  }

  private isIn({ info }: Agent, repository: string | null): boolean {
    const known = info.repository ?? this.found.get(info.cwd);
    if (known !== undefined) return known === repository;
    return repository === null || `${info.cwd}/`.startsWith(`${repository}/`);
  }
}
