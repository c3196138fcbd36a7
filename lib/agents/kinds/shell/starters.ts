// A starter is a script with the name of an agent CLI, first on a shell pane's PATH. It tells the host that the CLI was
// typed, and then becomes that CLI.
import { delimiter, join } from 'node:path';
import { BUILT_IN_CLIS, type BuiltInCli } from '../../../protocol/clis';
import { shellWord } from '../../../text/shell';
import { writeLayerFile } from '../../launch/layer';
import guestScript from './scripts/guest.sh?raw' with { type: 'text' };

// The scripts know a starter's folder by this name too.
const STARTERS = 'nsq-guests';
const RUNNABLE = 0o700;

/** Each has a folder of its own, so that a CLI which is not installed does not seem to be. */
export function starterFolder(layer: string, kind: BuiltInCli): string {
  return join(layer, STARTERS, kind);
}

export function withoutStarters(path: string): string {
  const own = path.split(delimiter).filter((folder) => !folder.includes(`/${STARTERS}/`));
  return own.join(delimiter);
}

export function writeStarters(layer: string): void {
  const [node, nsq] = [process.execPath, join(__dirname, 'start-cli.js')].map(shellWord);
  // nsq may have been moved or removed since, and the CLI then starts without it.
  writeLayerFile(layer, 'nsq', `#!/bin/sh\n[ -x ${node} ] && [ -f ${nsq} ] && exec ${node} ${nsq} "$@"\n`, RUNNABLE);
  writeLayerFile(layer, 'guest', guestScript, RUNNABLE);
  for (const kind of BUILT_IN_CLIS) {
    const lines = ['#!/bin/sh', `nsq_layer=${shellWord(layer)}`, `set -- ${kind} ${kind} "$@"`, '. "$nsq_layer/guest"'];
    writeLayerFile(starterFolder(layer, kind), kind, `${lines.join('\n')}\n`, RUNNABLE);
  }
}
