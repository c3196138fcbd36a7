// Installs a manifest's dependencies unless they are newer than its lockfile. Usage: ensure-installed.mjs [FOLDER]
// With no folder they are nsq's own. A folder holds agent CLIs, whose install scripts start the CLI itself, so those
// run apart: with a cleared environment, a scratch home and no network.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const NPM_CI = ['ci', '--include=dev', '--no-audit', '--no-fund'];
const OFFLINE = fileURLToPath(new URL('offline.mjs', import.meta.url));

const [clisFolder] = process.argv.slice(2);
const folder = resolve(clisFolder ?? '.');
const installedMark = join(folder, 'node_modules/.package-lock.json');

const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const manifestIn = (cwd) => JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'));
const succeeds = (file, args, options) => spawnSync(file, args, { stdio: 'inherit', ...options }).status === 0;

function runPostinstall(name) {
  const cwd = join(folder, 'node_modules', name);
  const script = manifestIn(cwd).scripts?.postinstall;
  if (!script) return true;
  const home = mkdtempSync(join(tmpdir(), 'nsq-install-'));
  const env = { HOME: home, TMPDIR: home, PATH: [dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter) };
  try {
    return succeeds(process.execPath, [OFFLINE, 'sh', '-c', script], { cwd, env });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function installClis() {
  if (!succeeds('npm', [...NPM_CI, '--ignore-scripts'], { cwd: folder })) return false;
  // It counts as installed only once the scripts have run.
  utimesSync(installedMark, 0, 0);
  const { allowScripts = {} } = manifestIn(folder);
  if (!Object.keys(allowScripts).every((name) => !allowScripts[name] || runPostinstall(name))) return false;
  utimesSync(installedMark, new Date(), new Date());
  return true;
}

if (modified(installedMark) < modified(join(folder, 'package-lock.json'))) {
  const installed = clisFolder ? installClis() : succeeds('npm', NPM_CI, { cwd: folder });
  process.exit(installed ? 0 : 1);
}
