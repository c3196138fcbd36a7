import type { Refusal } from '../errors/refusal';
import { configFile, type SessionPaths } from '../protocol/paths';

/** The agent CLIs that can be run. While the config has a mistake, those that it describes are missing. */
export async function cliNames({ home }: SessionPaths): Promise<{ names: string[]; mistake: Refusal | null }> {
  const { ConfigFile } = await import('../config/config-file');
  const { config, mistake } = await ConfigFile.read(configFile(home));
  return { names: Object.keys(config.agents), mistake };
}
