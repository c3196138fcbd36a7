import type { RawName } from './files';
import type { Git } from './git';
import { inert } from './inert';
import { treeOfFiles, withScratchObjects } from './uncommitted';

/** All that a commit would take of a checkout, at one moment. */
export interface FileState {
  tree: string;
  /** For each file, "MODE TYPE OBJECT<tab>NAME". */
  entries: RawName[];
}

/** `anyGit` is at the top of the checkout. It runs none of the repository's code, and writes nothing into it. */
export function fileStateOf(anyGit: Git): Promise<FileState> {
  return withScratchObjects(anyGit, async (objects) => {
    // The objects are thrown away, so compressing them would be wasted.
    const git = (await inert(anyGit)).with(objects).configured({ 'core.looseCompression': '0' });
    const tree = await treeOfFiles(git, []);
    return { tree, entries: await git.names('ls-tree', '-r', '-z', tree) };
  });
}
