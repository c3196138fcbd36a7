// Takes the checkpoints of one folder. It keeps an index between them, so each costs a look at every file and the
// reading of those that have changed.
import { constants } from 'node:fs';
import { access } from 'node:fs/promises';
import { Refusal } from '../../errors/refusal';
import { Serial } from '../../lifetime/serial';
import { unlessStalled } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import { foldersOf, pathIn, type RawName } from '../files';
import { changeTimeOf, latestMomentOf, type Look, lookAtAll } from './change-times';
import { type Checkpoint, LARGEST_FILE_BYTES, type Manifest, usualPermissions } from './checkpoint';
import type { FolderIndex } from './folder-index';
import type { CheckpointStore } from './store';

// git gives up on a file that changes or goes while it is read.
const ATTEMPTS = 3;
// git compares whole seconds, so it can miss a second change that follows this soon.
const SETTLES_WITHIN_MS = 2000;
// Longer ago than any moment that a checkpoint is asked to stand for.
const CHANGES_REMEMBERED_MS = 60_000;
// Finding that a folder is over the cap takes a look at all of it, so a slow answer stands for this many times as long.
const OVER_THE_CAP_STANDS = 50;
const SLOW_LOOK_MS = 1000;
// What the smallest object takes on a disk.
const BLOCK_BYTES = 4096;

export interface Scan {
  checkpoint: Checkpoint;
  /** When each file and folder last changed, if that was lately. A folder ends with a slash, and the top is "./". */
  changeTimes: ReadonlyMap<RawName, number>;
}

interface ScannerOptions {
  store: CheckpointStore;
  top: string;
  newIndex: () => Promise<FolderIndex>;
  /** The most that one checkpoint may add. */
  capBytes: () => number;
}

/** What is known of the folder as of the last checkpoint. */
interface State {
  index: FolderIndex;
  tree: string | null;
  manifest: { text: string; id: string } | null;
  umask: number | null;
  permissions: Map<RawName, number>;
  /** The change times of the files that had only just changed when they were read. */
  unsettled: Map<RawName, number>;
}

/** What may differ between a scan and the folder as it was at that moment, which was before the scan ended. */
export function changedSince({ changeTimes }: Scan, momentMs: number): RawName[] {
  return [...changeTimes].flatMap(([name, stampMs]) => (latestMomentOf(stampMs) >= momentMs ? name : []));
}

function foldersHolding(names: RawName[]): Set<RawName> {
  const parents = new Set(names.map((name) => name.slice(0, name.lastIndexOf('/') + 1)));
  return new Set(['.', ...[...parents].flatMap(foldersOf)]);
}

function isReadable(top: string, name: RawName): Promise<boolean> {
  const path = pathIn(top, name);
  const check = (): Promise<boolean> =>
    access(path, constants.R_OK).then(
      () => true,
      () => false,
    );
  return unlessStalled(path.toString(), check);
}

/** The one that most of these files were made with, so that few need their permissions listed. */
function commonestUmask(looks: Map<RawName, Look>): number {
  const counts = new Map<number, number>();
  for (const look of looks.values()) {
    if (typeof look !== 'object' || !look.isFile()) continue;
    // Whoever may not read a file may not run it either.
    const umask = (~look.mode & 0o066) | ((~look.mode & 0o044) >> 2);
    counts.set(umask, (counts.get(umask) ?? 0) + 1);
  }
  return [...counts].sort(([, one], [, other]) => other - one)[0]?.[0] ?? 0o022;
}

export class FolderScanner {
  readonly top: string;
  private readonly scans = new Serial();
  private readonly changeTimes = new Map<RawName, number>();
  private waiting: Promise<Scan> | null = null;
  private unfinished = 0;
  private tooLarge: { refusal: Refusal; capBytes: number; untilMs: number } | null = null;
  private state: State | null = null;

  constructor(private readonly options: ScannerOptions) {
    this.top = options.top;
  }

  /** The objects that its index names, which the store must keep. */
  get latest(): Checkpoint | null {
    const { tree, manifest } = this.state ?? {};
    return tree && manifest ? `${tree}-${manifest.id}` : null;
  }

  /** False until the first checkpoint, which has to read every file. */
  get isWarm(): boolean {
    return Boolean(this.state?.manifest);
  }

  get busy(): boolean {
    return this.unfinished > 0;
  }

  /** A checkpoint that is begun after this call. Callers that come before it begins share it. */
  take(): Promise<Scan> {
    const askedMs = Date.now();
    this.waiting ??= this.scans.run(() => {
      this.waiting = null;
      return this.options.store.using(() => this.scan(askedMs));
    });
    this.unfinished++;
    return this.waiting.finally(() => this.unfinished--);
  }

  private async scan(askedMs: number): Promise<Scan> {
    const capBytes = this.options.capBytes();
    const startedMs = performance.now();
    if (this.tooLarge?.capBytes === capBytes && startedMs < this.tooLarge.untilMs) throw this.tooLarge.refusal;
    for (const [name, stampMs] of this.changeTimes) {
      if (stampMs < askedMs - CHANGES_REMEMBERED_MS) this.changeTimes.delete(name);
    }
    for (let attempt = 1; ; attempt++) {
      try {
        return { checkpoint: await this.update(askedMs, attempt > 1), changeTimes: new Map(this.changeTimes) };
      } catch (error) {
        const tookMs = performance.now() - startedMs;
        if (error instanceof Refusal && error.code === 'over-the-cap' && tookMs > SLOW_LOOK_MS) {
          this.tooLarge = { refusal: error, capBytes, untilMs: startedMs + tookMs * OVER_THE_CAP_STANDS };
        }
        const mayPass = error instanceof Refusal && error.code === 'git-failed' && attempt < ATTEMPTS;
        // An index that was changed half way names objects that no checkpoint keeps.
        if (!mayPass || attempt > 1) this.state = null;
        if (!mayPass) throw error;
      }
    }
  }

  private async currentState(): Promise<State> {
    if (this.state && (await this.state.index.exists())) return this.state;
    const index = await this.options.newIndex();
    this.state = { index, tree: null, manifest: null, umask: null, permissions: new Map(), unsettled: new Map() };
    return this.state;
  }

  private async update(askedMs: number, isRetry: boolean): Promise<Checkpoint> {
    const state = await this.currentState();
    const { index } = state;
    const [listing, missed] = await Promise.all([index.list(), this.changedAgain(state)]);
    const known = new Set(listing.known);
    const touched = new Set([...listing.touched, ...missed.filter((name) => known.has(name))]);
    const { saved, leftOut } = await this.sort(await lookAtAll(this.top, touched), isRetry);
    const isSaved = new Set(saved);
    const removed = [...touched].filter((name) => known.has(name) && !isSaved.has(name));
    if (saved.length + removed.length > 0 || listing.dropped) state.tree = null;
    await index.remove([...removed, ...missed.filter((name) => isSaved.has(name))]);
    await index.add(saved);

    // Times are read after the bytes. A file that is older than some moment then had these bytes at that moment, and a
    // folder that is older had these files.
    const [tree, files, folders] = await Promise.all([
      state.tree ?? index.git.line('write-tree'),
      lookAtAll(this.top, saved),
      lookAtAll(this.top, foldersHolding([...listing.known, ...saved])),
    ]);
    this.noteTimes(files, '', askedMs);
    this.noteTimes(folders, '/', askedMs);
    this.noteFiles(state, files, new Set([...listing.known.filter((name) => !touched.has(name)), ...saved]), askedMs);
    const manifest: Manifest = {
      leftOut: [...listing.ignored, ...leftOut].sort(),
      umask: state.umask ?? 0,
      permissions: [...state.permissions].sort(),
    };
    const text = JSON.stringify(manifest);
    if (text !== state.manifest?.text) state.manifest = { text, id: await this.options.store.writeManifest(text) };
    state.tree = tree;
    return `${tree}-${state.manifest.id}`;
  }

  /** The files that have changed twice within what git takes for one moment. */
  private async changedAgain({ unsettled }: State): Promise<RawName[]> {
    const looks = await lookAtAll(this.top, unsettled.keys());
    return [...unsettled].flatMap(([name, stampMs]) => (changeTimeOf(looks.get(name)) === stampMs ? [] : name));
  }

  /** What is in neither list is gone, or is no file any more. */
  private async sort(looks: Map<RawName, Look>, isRetry: boolean): Promise<Record<'saved' | 'leftOut', RawName[]>> {
    const saved: RawName[] = [];
    const leftOut: RawName[] = [];
    const folders = await lookAtAll(this.top, foldersHolding([...looks.keys()]));
    const isLink = (look: Look | undefined): boolean => typeof look === 'object' && look.isSymbolicLink();
    let bytes = 0;
    for (const [name, look] of looks) {
      // A name that leads through what is now a link is another file's.
      if (look === 'missing' || foldersOf(name).some((folder) => isLink(folders.get(folder)))) continue;
      if (look !== 'unreadable' && !look.isFile() && !look.isSymbolicLink()) continue;
      const isTooLarge = look !== 'unreadable' && look.size > LARGEST_FILE_BYTES;
      if (look === 'unreadable' || isTooLarge || (isRetry && look.isFile() && !(await isReadable(this.top, name)))) {
        leftOut.push(name);
        continue;
      }
      saved.push(name);
      bytes += Math.max(look.size, BLOCK_BYTES);
    }
    if (bytes <= this.options.capBytes()) return { saved, leftOut };
    const size = `${Math.ceil(bytes / 2 ** 20)} MB`;
    throw new Refusal(
      'over-the-cap',
      `The files in ${plainLine(this.top)} take ${size}, which is over the cap. Raise checkpoints.max_mb in the config.`,
    );
  }

  private noteTimes(looks: Map<RawName, Look>, suffix: string, askedMs: number): void {
    for (const [name, look] of looks) {
      const stampMs = changeTimeOf(look);
      if (stampMs !== null && stampMs >= askedMs - CHANGES_REMEMBERED_MS) this.changeTimes.set(name + suffix, stampMs);
    }
  }

  private noteFiles(state: State, read: Map<RawName, Look>, inIndex: Set<RawName>, askedMs: number): void {
    state.umask ??= commonestUmask(read);
    const { permissions, unsettled, umask } = state;
    for (const name of permissions.keys()) if (!inIndex.has(name) || read.has(name)) permissions.delete(name);
    for (const [name, stampMs] of unsettled) if (stampMs < askedMs - SETTLES_WITHIN_MS) unsettled.delete(name);
    for (const [name, look] of read) {
      if (typeof look !== 'object') continue;
      // One that changed during this scan may have done so after it was read, so no time is right for it.
      if (look.ctimeMs >= askedMs - SETTLES_WITHIN_MS) unsettled.set(name, look.ctimeMs > askedMs ? 0 : look.ctimeMs);
      else unsettled.delete(name);
      const bits = look.mode & 0o7777;
      if (look.isFile() && bits !== usualPermissions((bits & 0o100) !== 0, umask)) permissions.set(name, bits);
    }
  }
}
