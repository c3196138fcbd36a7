import { realPathOrNull } from '../../git/files';
import { topOf } from '../../project/location';
import { portOf } from '../../project/ports';
import type { Environment } from '../../protocol/program';
import type { AgentRecord } from '../agent/record';
import type { SessionServices } from '../services';

/** That of its checkout. Outside a repository only a service has one. Trouble with it stops no launch. */
export async function portForLaunch(record: AgentRecord, services: SessionServices): Promise<number | null> {
  const { cwd } = record.identity;
  try {
    const folder = (await topOf(cwd)) ?? (record.service.service ? await realPathOrNull(cwd) : null);
    return folder === null ? null : await portOf(services.paths, folder);
  } catch (error) {
    services.log(error);
    return record.ports.port;
  }
}

export function withPort(env: Environment, { ports: { port } }: AgentRecord): Environment {
  return port === null ? env : { NSQ_PORT: String(port), ...env };
}

/** For a program that runs in a folder with no agent of its own, such as an editor. */
export async function withPortAt(folder: string, env: Environment, { paths }: SessionServices): Promise<Environment> {
  const top = await topOf(folder);
  return top === null ? env : { ...env, NSQ_PORT: String(await portOf(paths, top)) };
}
