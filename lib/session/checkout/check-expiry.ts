// A check's result shows until the files change. git says whether they have, and the system says when to ask it.
import { type FSWatcher, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { type FileState, fileStateOf } from '../../git/file-state';
import { fromRawName } from '../../git/files';
import type { Git } from '../../git/git';
import { nameOfEntry } from '../../git/uncommitted';
import type { Agent } from '../agent/agent';

// The system's watches are few, and editors need them too. A change in a deeper folder shows at git's next look.
const FOLDERS_WATCHED = 500;

const checkedFiles = ({ record }: Agent): string | null => record.check.lastCheck?.files ?? null;

function watchFiles(top: string, { entries }: FileState, changed: () => void): FSWatcher[] {
  const files = new Set(entries.map((entry) => fromRawName(nameOfEntry(entry))));
  const folders = new Set(['.']);
  for (const file of files) for (let up = dirname(file); !folders.has(up); up = dirname(up)) folders.add(up);
  // Any other name is worth one look. If the result outlives that, git ignores the file, as it does a server's log.
  const lookedAt = new Set<string>();
  const hear = (name: string): void => {
    if (lookedAt.has(name)) return;
    if (!files.has(name)) lookedAt.add(name);
    changed();
  };
  const shallowestFirst = [...folders].sort((a, b) => a.split('/').length - b.split('/').length);
  return shallowestFirst.slice(0, FOLDERS_WATCHED).flatMap((folder) => {
    try {
      const watcher = watch(join(top, folder), { persistent: false }, (_, name) => hear(join(folder, name ?? '')));
      return watcher.on('error', () => watcher.close());
    } catch {
      // The folder has gone, or the system has no watch left.
      return [];
    }
  });
}

export class CheckExpiry {
  private readonly watches = new Map<Agent, { tree: string; watchers: FSWatcher[] }>();

  constructor(private readonly lookSoon: (agent: Agent) => void) {}

  /** `git` is at the top of the checkout that these agents share. It runs only if one of them shows a result. */
  async look(agents: Agent[], git: Git): Promise<void> {
    const results = agents.map((agent) => ({ agent, files: checkedFiles(agent) }));
    const now = results.some(({ files }) => files !== null) ? await fileStateOf(git) : null;
    for (const { agent, files } of results) {
      if (files === now?.tree) {
        agent.apply({ type: 'check-confirmed', files });
        this.keepWatch(agent, git.folder, now);
        continue;
      }
      this.forget(agent);
      if (files !== null) agent.apply({ type: 'check-outdated', files });
    }
  }

  forget(agent: Agent): void {
    for (const watcher of this.watches.get(agent)?.watchers ?? []) watcher.close();
    this.watches.delete(agent);
  }

  /** Setting a watch is a synchronous call, so it is made only here, where git has just been through each folder. */
  private keepWatch(agent: Agent, top: string, state: FileState): void {
    if (agent.scope.closed || this.watches.get(agent)?.tree === state.tree) return;
    this.forget(agent);
    this.watches.set(agent, { tree: state.tree, watchers: watchFiles(top, state, () => this.lookSoon(agent)) });
    // For a change between git's look and the watch.
    this.lookSoon(agent);
  }
}
