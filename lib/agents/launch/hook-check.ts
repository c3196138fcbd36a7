import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../protocol/program';
import type { LaunchSpec } from '../adapter';
import { hookCommands } from './layer';
import { outputOf } from './output-of';

/** Runs the command of a real hook against a listener that echoes. True if the reply comes back. */
export async function roundTrip(listen: LaunchSpec['listen'], env: Environment): Promise<boolean> {
  const layer = await mkdtemp(join(tmpdir(), 'nsq-doctor-'));
  const payload = '{"from":"doctor"}';
  try {
    const { prompt } = await hookCommands({ layer, listen });
    return (
      (await outputOf({ command: ['/bin/sh'], cwd: '/', env }, ['-c', `echo '${payload}' | ${prompt}`])) === payload
    );
  } finally {
    await rm(layer, { recursive: true, force: true });
  }
}
