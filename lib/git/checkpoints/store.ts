// A bare repository of nsq's own, which holds every checkpoint of a session. It borrows no object, so nothing that
// happens to the user's repository reaches it, and it reads no config but its own, so it runs nobody's programs.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Serial } from '../../lifetime/serial';
import type { Environment } from '../../protocol/program';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../../system/private-folder';
import { exists } from '../files';
import { Git } from '../git';
import { type Checkpoint, type Manifest, objectsOf } from './checkpoint';

// Time for the first look at a few gigabytes.
const TIMEOUT_MS = 5 * 60_000;

const CONFIG = `[core]
repositoryformatversion = 0
looseCompression = 1
protectNTFS = false
sharedRepository = 0600
`;

// This file beats every .gitattributes, so bytes go in and come out as they are.
const ATTRIBUTES = '* -text -crlf -eol -filter -ident -working-tree-encoding\n';

/** The least that git takes for a repository. `git init` would copy the user's templates, hooks included. */
export async function makeGitFolder(folder: string): Promise<void> {
  for (const name of ['objects', 'refs', 'info']) {
    await mkdir(join(folder, name), { recursive: true, mode: PRIVATE_FOLDER });
  }
  const files = { config: CONFIG, 'info/attributes': ATTRIBUTES, HEAD: 'ref: refs/heads/none\n' };
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text, { mode: PRIVATE_FILE });
}

export class CheckpointStore {
  /** Use it only inside `using`. */
  readonly git: Git;
  /** Holds what is known of each folder between two checkpoints. Each host begins anew. */
  readonly indexes: string;
  private readonly users = new Set<Promise<unknown>>();
  private alone: Promise<unknown> | null = null;
  private readonly making = new Serial();
  private made = false;

  constructor(
    private readonly folder: string,
    env: Environment,
    signal?: AbortSignal,
  ) {
    this.indexes = join(folder, 'indexes');
    const own = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_'))),
      HOME: folder,
      XDG_CONFIG_HOME: folder,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
      LC_ALL: 'C',
    };
    const options = { signal, scratch: join(this.indexes, 'scratch'), timeoutMs: TIMEOUT_MS, urgent: true };
    this.git = new Git(folder, own, options).with({ GIT_DIR: folder, GIT_OBJECT_DIRECTORY: join(folder, 'objects') });
  }

  /** Nothing is deleted from the store while `work` runs. */
  async using<T>(work: () => Promise<T>): Promise<T> {
    await this.make();
    while (this.alone) await this.alone;
    const working = work();
    this.users.add(working);
    try {
      return await working;
    } finally {
      this.users.delete(working);
    }
  }

  writeManifest(text: string): Promise<string> {
    return this.git.withInput(text).line('hash-object', '-w', '--stdin');
  }

  async manifestOf(checkpoint: Checkpoint): Promise<Manifest> {
    return JSON.parse(await this.git.text('cat-file', 'blob', objectsOf(checkpoint).manifest)) as Manifest;
  }

  /** Those of the checkpoints that are still in the store. */
  async present(checkpoints: Checkpoint[]): Promise<Checkpoint[]> {
    const ids = checkpoints.flatMap((checkpoint) => Object.values(objectsOf(checkpoint)));
    const input = ids.map((id) => `${id}\n`).join('');
    const found = new Set(await this.git.withInput(input).lines('cat-file', '--batch-check=%(objectname)'));
    return checkpoints.filter((checkpoint) => Object.values(objectsOf(checkpoint)).every((id) => found.has(id)));
  }

  /** On the disk. */
  async bytes(): Promise<number> {
    const counts = await this.using(() => this.git.text('count-objects', '-v'));
    const kilobytes = [...counts.matchAll(/^size[\w-]*: (\d+)/gm)].map(([, size]) => Number(size));
    return kilobytes.reduce((sum, size) => sum + size, 0) * 1024;
  }

  /** Deletes all else. `wanted` is asked once no other work is under way. */
  async keepOnly(wanted: () => Checkpoint[]): Promise<void> {
    await this.make();
    await this.exclusively(async () => {
      const kept = (await this.present([...new Set(wanted())])).map(objectsOf);
      const entries = kept.flatMap(({ tree, manifest }) => [
        `040000 tree ${tree}\t${tree}\n`,
        `100644 blob ${manifest}\t${manifest}\n`,
      ]);
      const root = await this.git.withInput([...new Set(entries)].join('')).line('mktree');
      await this.git.text('prune', '--expire=now', root);
    });
  }

  /** Again, too, if it has been deleted from outside. */
  private make(): Promise<void> {
    return this.making.run(async () => {
      if (this.made && (await exists(join(this.folder, 'HEAD')))) return;
      await rm(this.indexes, { recursive: true, force: true });
      await makeGitFolder(this.folder);
      this.made = true;
    });
  }

  /** Waits for a moment with no user, and holds up new ones only from then on: one of them may be a turn. */
  private async exclusively(work: () => Promise<void>): Promise<void> {
    while (this.alone || this.users.size > 0) await Promise.allSettled([this.alone, ...this.users]);
    const working = work();
    this.alone = working.catch(() => undefined).finally(() => (this.alone = null));
    await working;
  }
}
