// What nsq knows of each worktree that it made. All sessions share it: a file for each worktree, replaced whole.
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { Serial } from '../lifetime/serial';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../system/private-folder';
import { exists, namesIn, type RawName, readOrNull, realPathOrNull } from './files';
import type { Git } from './git';
import { adminNamedBy, findRepository } from './repository';

/** As an agent's saved state has it. */
export interface Worktree {
  path: string;
  branch: string;
  /** The checkout that it was made from. */
  checkout: string;
  /** The branch that it is merged into. Null if the checkout was on none. */
  target: string | null;
  baseCommit: string;
  /** Files that nsq copied in and git does not ignore. They are not the agent's work. */
  copied: readonly string[];
}

const orNull = <T extends z.ZodMiniType>(schema: T): z.ZodMiniDefault<z.ZodMiniNullable<T>> =>
  z._default(z.nullable(schema), null);

const stampsSchema = z.array(z.tuple([z.string(), z.nullable(z.string())]));
const squashSchema = z.object({ work: z.string(), commit: z.string() });

const recordSchema = z.looseObject({
  path: z.string(),
  branch: z.string(),
  checkout: z.string(),
  target: orNull(z.string()),
  baseCommit: z.string(),
  copied: z.array(z.string()),
  /** The name of its agent. */
  name: z.string(),
  /** The main checkout, which outlasts a `checkout` that is itself a worktree. */
  repository: z.string(),
  /** False for a branch that was there before, which removal leaves. */
  ownsBranch: z._default(z.boolean(), true),
  /** The remote branch that it started from, as a full ref. */
  remoteBase: orNull(z.string()),
  /** Where its work goes once `target`, another worktree's branch, has been removed. */
  laterTargets: z._default(z.array(z.string()), []),
  /** Its last squash: the branch's commit `work` landed as `commit`. */
  squash: orNull(squashSchema),
  /** Those of the worktrees that it was made from, once they have been removed. */
  earlierSquashes: z._default(z.array(squashSchema), []),
  /** The target had `baseCommit` when the worktree was made. */
  startedOnTarget: z._default(z.boolean(), false),
  /** What set-up made and git does not ignore, with its stamps. */
  made: z._default(stampsSchema, []),
  /** The host that made it, until its agent is removed. While it is being set up, no session has saved that agent. */
  host: orNull(z.object({ pid: z.int(), start: z.string() })),
  trashed: orNull(z.object({ at: z.string(), folder: z.string(), tip: orNull(z.string()) })),
});

export type WorktreeRecord = z.infer<typeof recordSchema>;

const preparedSchema = z.object({ kept: stampsSchema, disposable: stampsSchema });

/** The files that were there before the agent started, with their stamps. Set-up can make the disposable ones again. */
export type Prepared = Record<'kept' | 'disposable', Map<RawName, string | null>>;

export const idOf = ({ path }: Pick<Worktree, 'path'>): string => basename(path);

export function slug(text: string): string {
  return text.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-|-$/g, '') || 'agent';
}

export function newRecord(fields: z.input<typeof recordSchema>): WorktreeRecord {
  return z.parse(recordSchema, fields);
}

/** Null if it is missing or damaged. A worktree is then found again from git. */
export async function readJson<T>(file: string, schema: z.ZodMiniType<T>): Promise<T | null> {
  const bytes = await readOrNull(file);
  try {
    return bytes && z.parse(schema, JSON.parse(bytes.toString()));
  } catch {
    return null;
  }
}

export async function writeJson(file: string, value: unknown): Promise<void> {
  const draft = `${file}.${crypto.randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true, mode: PRIVATE_FOLDER });
  try {
    await writeFile(draft, JSON.stringify(value), { mode: PRIVATE_FILE, flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** A worktree of the first release, whose agent is gone, has only its folder and what git knows. */
async function recordFromGit(git: Git): Promise<WorktreeRecord | null> {
  const path = git.folder;
  const repository = (await exists(join(path, '.git'))) ? await findRepository(git) : null;
  if (repository === null || repository === path) return null;
  const name = basename(path)
    .replace(`${slug(basename(repository))}-`, '')
    .replace(/-\w+$/, '');
  const branch = (await git.branch()) ?? `nsq/${name}`;
  const first = (await git.ask('reflog', 'show', '--format=%H', 'HEAD'))?.split('\n').at(-1);
  const baseCommit = first || (await git.commitOf('HEAD'));
  if (!baseCommit) return null;
  const target = await git.at(repository).branch();
  const ownsBranch = branch.startsWith(`nsq/${name}`);
  return newRecord({
    path,
    branch,
    checkout: repository,
    target,
    baseCommit,
    copied: [],
    name,
    repository,
    ownsBranch,
  });
}

/** The record after its repository has moved to another folder. */
export function withRepository(record: WorktreeRecord, repository: string): WorktreeRecord {
  return { ...record, repository, checkout: record.checkout === record.repository ? repository : record.checkout };
}

/** `git worktree repair` tells a worktree where its repository has gone. */
async function followRepository(git: Git, record: WorktreeRecord): Promise<WorktreeRecord> {
  const admin = await adminNamedBy(record.path);
  if (admin === null || [record.repository, join(record.repository, '.git')].includes(dirname(dirname(admin))))
    return record;
  return withRepository(record, (await findRepository(git.at(record.path))) ?? record.repository);
}

// So that no write of this host's comes between another's reading and writing.
const writes = new Serial();

export class WorktreeRecords {
  readonly worktrees: string;
  readonly trash: string;
  readonly locks: string;
  private readonly folder: string;

  /** `home` is NSQ_HOME. */
  constructor(home: string) {
    this.worktrees = join(home, 'worktrees');
    this.trash = join(home, 'trash');
    this.folder = join(home, 'worktree-records');
    this.locks = join(this.folder, 'locks');
  }

  async read(worktree: Pick<Worktree, 'path'>): Promise<WorktreeRecord | null> {
    const record = await readJson(this.fileOf(worktree, 'json'), recordSchema);
    if (!record) return null;
    const path = await this.pathNow(record);
    if (path === record.path) return record;
    const folder = join(this.trash, idOf(record));
    const trashed = record.trashed && (await exists(folder)) ? { ...record.trashed, folder } : record.trashed;
    return { ...record, path, trashed };
  }

  /** The record of an agent's worktree. The first release wrote none, so it may be made up from what the agent has. */
  async of(git: Git, saved: Worktree, name: string): Promise<WorktreeRecord> {
    const record = await this.read(saved);
    if (record) return followRepository(git, { ...record, name });
    const worktree = { ...saved, path: await this.pathNow(saved) };
    const inWorktree = (await exists(join(worktree.path, '.git'))) ? await findRepository(git.at(worktree.path)) : null;
    const repository = inWorktree ?? (await findRepository(git.at(worktree.checkout))) ?? worktree.checkout;
    const cameFromWorktree = dirname(worktree.checkout) === dirname(worktree.path);
    const mainBranch = cameFromWorktree ? await git.at(repository).branch() : null;
    const laterTargets = mainBranch === null ? [] : [mainBranch];
    return newRecord({ ...worktree, copied: [...worktree.copied], name, repository, laterTargets });
  }

  /** Those that have a file. It runs no git. */
  async saved(): Promise<WorktreeRecord[]> {
    const folder = await this.realFolder();
    const records: WorktreeRecord[] = [];
    for (const file of (await namesIn(this.folder)).filter((name) => name.endsWith('.json'))) {
      const path = join(folder, basename(file, '.json'));
      const record = await this.read({ path });
      // A copy of NSQ_HOME has the records of the original's worktrees.
      const isOurs = record?.path === path || record?.trashed?.folder === join(this.trash, idOf({ path }));
      if (record && isOurs) records.push(record);
    }
    return records;
  }

  async all(git: Git): Promise<WorktreeRecord[]> {
    const folder = await this.realFolder();
    const records = await Promise.all((await this.saved()).map((record) => followRepository(git, record)));
    for (const path of (await namesIn(folder)).map((id) => join(folder, id))) {
      const record = (await this.read({ path })) ? null : await recordFromGit(git.at(path));
      if (record) records.push(record);
    }
    return records.sort((one, other) => one.path.localeCompare(other.path));
  }

  save(record: WorktreeRecord): Promise<void> {
    return writes.run(() => writeJson(this.fileOf(record, 'json'), record));
  }

  /** Changes these fields only, whatever has become of the others since the record was read. */
  amend(record: WorktreeRecord, changes: Partial<WorktreeRecord>): Promise<void> {
    return writes.run(async () =>
      writeJson(this.fileOf(record, 'json'), { ...((await this.read(record)) ?? record), ...changes }),
    );
  }

  async forget(record: WorktreeRecord): Promise<void> {
    await rm(this.fileOf(record, 'prepared'), { force: true });
    await rm(this.fileOf(record, 'json'), { force: true });
  }

  async prepared(record: WorktreeRecord): Promise<Prepared> {
    const saved = await readJson(this.fileOf(record, 'prepared'), preparedSchema);
    return { kept: new Map(saved?.kept), disposable: new Map(saved?.disposable) };
  }

  savePrepared(record: WorktreeRecord, { kept, disposable }: Prepared): Promise<void> {
    return writeJson(this.fileOf(record, 'prepared'), { kept: [...kept], disposable: [...disposable] });
  }

  /** Where NSQ_HOME has been moved, and not copied, the worktree has come along. */
  private async pathNow({ path }: Pick<Worktree, 'path'>): Promise<string> {
    const here = join(await this.realFolder(), idOf({ path }));
    if (here === path || ((await realPathOrNull(path)) ?? here) !== here) return path;
    return (await exists(here)) || (await exists(join(this.trash, idOf({ path })))) ? here : path;
  }

  private async realFolder(): Promise<string> {
    return (await realPathOrNull(this.worktrees)) ?? this.worktrees;
  }

  private fileOf(worktree: Pick<Worktree, 'path'>, extension: string): string {
    return join(this.folder, `${idOf(worktree)}.${extension}`);
  }
}
