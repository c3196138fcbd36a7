// An index of nsq's own over a user's folder, and the rules for which files belong in it.
import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, lstatOrNull, type RawName, rawNamesIn, toRawName } from '../files';
import { type Git, gitFailure } from '../git';
import { inert } from '../inert';
import { setIndexEntries, updateIndex } from '../uncommitted';
import { type CheckpointStore, makeGitFolder } from './store';

// An entry with no saved size and time counts as changed, whatever object it names.
const PLACEHOLDER = `100644 ${'1'.repeat(40)}`;
const PLACEHOLDER_NAME = '.nsq-placeholder';
const STATUS = ['status', '--porcelain', '-z', '--untracked-files=all', '--ignored=matching', '--no-renames'];
// git tells of such a folder in no other way.
const UNREADABLE_FOLDER = /^warning: could not open directory '(.*\/)': /gm;
const TRACKED_AND_IGNORED = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];

interface Listing {
  /** In the index. */
  known: RawName[];
  /** New, gone, or with another size, time or mode than the index has. */
  touched: RawName[];
  /** Folders that cannot be read, too. A folder ends with a slash. */
  ignored: RawName[];
  /** Inner repositories that git has not looked into, each with a slash at its end. */
  repositories: RawName[];
}

const isIgnoreFile = (name: RawName): boolean => /(^|\/)\.gitignore$/.test(name);

/** The user's own file of patterns to ignore, which a git without their config would not find. */
async function globalIgnoreFile(user: Git, { XDG_CONFIG_HOME, HOME = '/' }: NodeJS.ProcessEnv): Promise<string> {
  const configured = await user.ask('config', '--type=path', 'core.excludesFile');
  return configured ?? join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git/ignore');
}

export class FolderIndex {
  private rulesStamp: string | null = null;

  private constructor(
    /** With this index, at the top of the folder. */
    readonly git: Git,
    private readonly user: Git,
    private readonly gitFolder: string,
    /** The user's files that decide, with each .gitignore, what is ignored. */
    private readonly ruleFiles: string[],
    /** nsq's own folder, if it is inside this one. */
    private readonly shunned: RawName | null,
  ) {}

  /** An empty one. `user` is the user's git, at the top of the checkout. */
  static async create(
    store: CheckpointStore,
    gitFolder: string,
    user: Git,
    { env, nsqHome }: { env: NodeJS.ProcessEnv; nsqHome: string },
  ): Promise<FolderIndex> {
    const top = user.folder;
    const [index, exclude, ignoreFile, ignoresCase] = await Promise.all([
      user.ownPath('index'),
      user.ownPath('info/exclude'),
      globalIgnoreFile(user, env),
      user.isOn('core.ignoreCase'),
    ]);
    await rm(gitFolder, { recursive: true, force: true });
    await makeGitFolder(gitFolder);
    await symlink(exclude, join(gitFolder, 'info/exclude'));
    const git = store.git
      .with({ GIT_DIR: gitFolder, GIT_WORK_TREE: top })
      .configured({ 'core.excludesFile': ignoreFile, 'core.ignoreCase': String(ignoresCase) })
      .movedTo(top);
    const shunned = nsqHome.startsWith(`${top}/`) ? toRawName(`${nsqHome.slice(top.length + 1)}/`) : null;
    return new FolderIndex(git, user, gitFolder, [index, exclude, ignoreFile], shunned);
  }

  /** False once its files have been deleted from outside. */
  exists(): Promise<boolean> {
    return exists(join(this.gitFolder, 'HEAD'));
  }

  /**
   * What differs between the folder and the index. The caller must then add or remove every name in `touched`.
   * `dropped` says that files have left the index, since they are ignored now.
   */
  async list(): Promise<Listing & { dropped: boolean }> {
    const [first, rulesStamp] = await Promise.all([this.listOnce(), this.stampOfRules()]);
    let listing = first;
    let dropped = false;
    if (rulesStamp !== this.rulesStamp || listing.touched.some(isIgnoreFile)) {
      const { added, removed } = await this.followRules(listing);
      dropped = removed.length > 0;
      this.rulesStamp = rulesStamp;
      if (added.length + removed.length > 0) listing = await this.listOnce();
    }
    // git looks into an inner repository, like any folder, once the index has an entry there.
    const entered = new Set<RawName>();
    while (listing.repositories.some((name) => !entered.has(name))) {
      for (const name of listing.repositories) entered.add(name);
      await this.addPlaceholders(listing.repositories.map((name) => name + PLACEHOLDER_NAME));
      listing = await this.listOnce();
    }
    return { ...listing, dropped };
  }

  remove(names: RawName[]): Promise<void> {
    return updateIndex(this.git, ['--force-remove'], names);
  }

  /** Stores the files, and enters them. */
  add(names: RawName[]): Promise<void> {
    return updateIndex(this.git, ['--add', '--remove', '--replace'], names);
  }

  private async listOnce(): Promise<Listing> {
    // `status` alone tells an ignored folder from one with only ignored files in it, and `diff-files` alone tells of a
    // file whose bytes are the same. With no submodule in the index, neither runs another git.
    const [status, edited] = await Promise.all([
      this.git.run(STATUS),
      this.git.names('diff-files', '--name-only', '-z'),
    ]);
    if (status.code !== 0) throw gitFailure(STATUS, status);
    const unreadable = [...status.stderr.toString('latin1').matchAll(UNREADABLE_FOLDER)].map(([, name = '']) => name);
    const listing: Listing = { known: [], touched: edited, ignored: unreadable, repositories: [] };
    for (const entry of rawNamesIn(status.stdout)) {
      const name = entry.slice(3);
      if (this.shunned !== null && name.startsWith(this.shunned)) continue;
      if (entry.startsWith('!')) listing.ignored.push(name);
      else if (!entry.startsWith('?')) listing.known.push(name);
      else if (name.endsWith('/')) listing.repositories.push(name);
      else listing.touched.push(name);
    }
    return listing;
  }

  private async stampOfRules(): Promise<string> {
    const stats = await Promise.all(this.ruleFiles.map(lstatOrNull));
    return stats.map((each) => `${each?.ino} ${each?.ctimeMs}`).join();
  }

  /** A file that matches a pattern belongs in the index only while the user tracks it. */
  private async followRules({ known }: Listing): Promise<Record<'added' | 'removed', RawName[]>> {
    const [theirs, ours] = await Promise.all([
      inert(this.user).then((user) => user.names(...TRACKED_AND_IGNORED)),
      this.git.names(...TRACKED_AND_IGNORED),
    ]);
    const tracked = new Set(theirs);
    const inIndex = new Set(known);
    const added = [...tracked].filter((name) => !inIndex.has(name));
    const removed = ours.filter((name) => !tracked.has(name));
    await this.remove(removed);
    await this.addPlaceholders(added);
    return { added, removed };
  }

  private addPlaceholders(names: RawName[]): Promise<void> {
    return setIndexEntries(
      this.git,
      names.map((name) => `${PLACEHOLDER}\t${name}`),
    );
  }
}
