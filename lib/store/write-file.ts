import { link, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf } from '../errors/refusal';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../system/private-folder';

async function keepCopy(file: string, copy: string): Promise<void> {
  const draft = `${copy}.tmp`;
  await rm(draft, { force: true });
  try {
    await link(file, draft);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return;
    throw error;
  }
  await rename(draft, copy);
}

/** A new name is on the disk only once its folder is. */
async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, 'r');
  try {
    await handle.sync();
  } catch (error) {
    // Some network and virtual file systems cannot sync a folder.
    if (codeOf(error) !== 'EINVAL' && codeOf(error) !== 'ENOTSUP') throw error;
  } finally {
    await handle.close();
  }
}

async function makeFolder(folder: string): Promise<void> {
  const firstMade = await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER });
  if (firstMade === undefined) return;
  for (let made = folder; made.startsWith(firstMade); made = dirname(made)) await syncFolder(dirname(made));
}

/** Replaces a file whole: after a crash or a power cut it holds the old text or the new. One writer at a time. */
export async function replaceFile(file: string, text: string, previous?: string): Promise<void> {
  const draft = `${file}.tmp`;
  await makeFolder(dirname(file));
  const handle = await open(draft, 'w', PRIVATE_FILE);
  try {
    await handle.writeFile(text);
    await handle.datasync();
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await handle.close();
  }
  if (previous) await keepCopy(file, previous);
  await rename(draft, file);
  await syncFolder(dirname(file));
}
