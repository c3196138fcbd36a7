import { existsSync, readFileSync } from 'node:fs';
import { Refusal } from '../errors/refusal';

const MAPPED_FILES = '/proc/self/maps';

/** node-pty's binaries are built for glibc. Under musl they may load, and then crash the process at the first pane. */
export function refuseMusl(): void {
  if (!existsSync(MAPPED_FILES) || !readFileSync(MAPPED_FILES, 'latin1').includes('/ld-musl-')) return;
  throw new Refusal(
    'unsupported-system',
    'This Node is built for musl, as on Alpine, and the terminals of nsq need glibc. Use a system or an image with glibc, such as Debian.',
  );
}
