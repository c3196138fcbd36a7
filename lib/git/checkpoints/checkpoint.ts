// What a checkpoint is: a tree of the folder's files, and a manifest of what a tree cannot say.
import { foldersOf, type RawName } from '../files';

/** "TREE-MANIFEST", as the ids of two objects in the store. */
export type Checkpoint = string;

export const LARGEST_FILE_BYTES = 10 * 1024 * 1024;

export interface Manifest {
  /** What was there and is not saved: ignored, too large or unreadable. A folder ends with a slash. */
  leftOut: RawName[];
  /** A tree knows only whether a file is executable, and this gives most files the rest of their mode. */
  umask: number;
  /** The permission bits of the other files. */
  permissions: [name: RawName, bits: number][];
}

export const isCheckpoint = (text: string): boolean => /^[0-9a-f]{40}-[0-9a-f]{40}$/.test(text);

export function objectsOf(checkpoint: Checkpoint): { tree: string; manifest: string } {
  const [tree = '', manifest = ''] = checkpoint.split('-');
  return { tree, manifest };
}

export function usualPermissions(isExecutable: boolean, umask: number): number {
  return (isExecutable ? 0o777 : 0o666) & ~umask;
}

/** The entry of `leftOut` that is this name, or a folder that holds it. */
export function entryCovering(leftOut: ReadonlySet<RawName>, name: RawName): RawName | undefined {
  return [name, ...foldersOf(name).map((folder) => `${folder}/`)].find((entry) => leftOut.has(entry));
}
