import { openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { BUILD } from '../protocol/version';

// By now a host has compiled what its first frames need.
const SAVE_CACHE_AFTER_MS = 3000;

type Wrapper = (
  module: { exports: unknown },
  exports: unknown,
  require: (id: string) => unknown,
  folder: string,
  file: string,
) => void;

// A host lives for weeks, and its package may be upgraded or removed before it needs these. So it holds them open.
const LOADED_LATER: Record<string, string[]> = { './host.js': ['./fastify.js'] };

const loaded = new Map<string, unknown>();
const heldOpen = new Map<string, number>();

function readCache(cache: string): Buffer | undefined {
  try {
    return readFileSync(cache);
  } catch {
    return undefined;
  }
}

/** Late, so that the cache holds the functions that have run as well. */
function saveCacheLater(script: Script, cache: string): void {
  const save = (): void => {
    process.off('exit', save);
    const draft = `${cache}.${process.pid}`;
    try {
      writeFileSync(draft, '');
      writeFileSync(draft, script.createCachedData());
      renameSync(draft, cache);
    } catch {
      // An installation that this user cannot write to starts a little slower.
      if (readCache(draft)) rmSync(draft);
    }
  };
  process.on('exit', save);
  setTimeout(save, SAVE_CACHE_AFTER_MS).unref();
}

/**
 * `require` for the bundles beside this file, with V8's compiled code kept between runs. Node does that only from 22.
 * A cache holds what its first run compiled, so a `use` that runs other code has its own.
 */
export function load(id: string, use = 'any'): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- a bundle's own imports come through here
  if (!/^\.\/.*\.js$/.test(id)) return require(id);
  if (loaded.has(id)) return loaded.get(id);
  const file = join(__dirname, id);
  for (const later of LOADED_LATER[id] ?? []) heldOpen.set(later, openSync(join(__dirname, later), 'r'));
  const cache = `${file}.${use}-${BUILD}-${process.version}-${process.arch}.cache`;
  const cachedData = readCache(cache);
  const source = `(function (module, exports, require, __dirname, __filename) {${readFileSync(heldOpen.get(id) ?? file, 'latin1')}\n})`;
  const script = new Script(source, { filename: file, cachedData });
  if (!cachedData || script.cachedDataRejected) saveCacheLater(script, cache);
  const module = { exports: {} };
  (script.runInThisContext() as Wrapper)(module, module.exports, load, __dirname, file);
  loaded.set(id, module.exports);
  return module.exports;
}
