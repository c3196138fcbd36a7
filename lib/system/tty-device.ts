import { closeSync, constants, fstatSync, openSync, readlinkSync } from 'node:fs';

/** A terminal by name. The same name can be another terminal inside a container, so `id` tells them apart. */
interface TtyDevice {
  path: string;
  id: string;
}

function idOf(fd: number): string {
  const { dev, ino, rdev } = fstatSync(fd);
  return `${dev}:${ino}:${rdev}`;
}

/** The terminal that this process reads and writes, where the system names it. */
export function ownTty(): TtyDevice | undefined {
  try {
    const path = readlinkSync('/proc/self/fd/0');
    return path.startsWith('/dev/pts/') && idOf(0) === idOf(1) ? { path, id: idOf(0) } : undefined;
  } catch {
    return undefined;
  }
}

/** A descriptor for that very terminal. Null if this process cannot have one, as after `su`. */
export function openTty({ path, id }: TtyDevice): number | null {
  if (!/^\/dev\/pts\/\d+$/.test(path)) return null;
  try {
    const fd = openSync(path, constants.O_RDWR | constants.O_NOCTTY);
    if (idOf(fd) === id) return fd;
    closeSync(fd);
  } catch {
    // The relay serves instead.
  }
  return null;
}
