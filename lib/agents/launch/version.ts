import { stat } from 'node:fs/promises';
import { unlessStalled } from '../../system/stalling-paths';
import type { Diagnosis, Installation } from '../adapter';
import { outputOf } from './output-of';

const probes = new Map<string, { modified: number; version: Promise<string | null> }>();

/** Asks each executable once, and again when it has been replaced. Null if it does not say. */
export async function versionOf(installation: Installation): Promise<string | null> {
  const key = JSON.stringify(installation.command);
  const [file] = installation.command;
  const stats = await unlessStalled(file, () => stat(file)).catch(() => null);
  if (!stats) return null;
  const modified = stats.ctimeMs;
  const known = probes.get(key);
  if (known?.modified === modified) return known.version;
  const version = outputOf(installation, ['--version']).then(
    (output) => /\d+\.\d+\.\d+/.exec(output)?.[0] ?? null,
    () => {
      probes.delete(key);
      return null;
    },
  );
  probes.set(key, { modified, version });
  return version;
}

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, 'en', { numeric: true }) < 0;
}

export async function diagnoseVersion(installation: Installation, oldest: string): Promise<Diagnosis> {
  const version = await versionOf(installation);
  const tooOld = version !== null && isOlder(version, oldest);
  return {
    version,
    problems: tooOld ? [`version ${version} is too old for nsq's hooks: update to ${oldest} or later`] : [],
  };
}
