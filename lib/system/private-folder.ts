import { chmodSync, lstatSync, mkdirSync, statSync } from 'node:fs';
import { Refusal } from '../errors/refusal';

export const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;

/** Refuses a folder, or a link to one, that another user owns. False if there is none. */
export function checkOwnFolder(folder: string): boolean {
  const link = lstatSync(folder, { throwIfNoEntry: false });
  if (!link) return false;
  const target = link.isSymbolicLink() ? statSync(folder) : link;
  const wayOut = 'Remove it, or set NSQ_HOME to a folder of your own.';
  if (!target.isDirectory()) throw new Refusal('bad-home', `${folder} is not a folder. ${wayOut}`);
  if (link.uid !== process.getuid?.() || target.uid !== link.uid) {
    throw new Refusal('bad-home', `${folder} belongs to another user, who could take over your agents. ${wayOut}`);
  }
  return true;
}

/** Makes the folder if it is missing, and leaves it one that only this user can enter. */
export function makePrivateFolder(folder: string): void {
  if (!checkOwnFolder(folder)) {
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    checkOwnFolder(folder);
  }
  if ((statSync(folder).mode & 0o777) !== PRIVATE_FOLDER) chmodSync(folder, PRIVATE_FOLDER);
}
