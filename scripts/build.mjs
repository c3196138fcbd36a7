// Bundles lib/ into dist/, unless dist/ is of this source already. Node starts several times faster on a few files.
import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { noticesFor } from './notices.mjs';

process.chdir(join(import.meta.dirname, '..'));

// Each is a file of its own, loaded only by those who need it.
const BUNDLES = {
  'start-cli': 'lib/boot/start-cli.ts',
  'start-host': 'lib/boot/start-host.ts',
  cli: 'lib/cli/main.ts',
  commands: 'lib/cli/parse.ts',
  'saved-agents': 'lib/session/saved-agents.ts',
  host: 'lib/host/main.ts',
  doctor: 'lib/doctor/main.ts',
  worktrees: 'lib/session/checkout/main.ts',
  project: 'lib/session/project/main.ts',
  conversations: 'lib/session/conversations/main.ts',
  mcp: 'lib/cli/mcp/main.ts',
  fastify: 'fastify',
  yargs: 'lib/cli/yargs.ts',
};
// node-pty's binaries go in too, so that the package has no dependency, no install script and no need of a compiler.
const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64'];
const STAMP = 'dist/build.txt';

function hashOfSource() {
  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
  const hash = createHash('sha256');
  const files = [...filesIn('lib'), 'scripts/build.mjs', 'package.json', 'package-lock.json'].filter(existsSync);
  for (const file of files.sort()) hash.update(file).update(readFileSync(file));
  return hash.digest('hex').slice(0, 12);
}

const betweenBundles = {
  name: 'between-bundles',
  setup({ onResolve }) {
    onResolve({ filter: /^fastify$|\/(main|parse|saved-agents|yargs)$/ }, ({ path, importer, kind }) => {
      const source = path.startsWith('.') ? `${resolve(dirname(importer), path)}.ts` : path;
      const name = Object.keys(BUNDLES).find((each) => [BUNDLES[each], resolve(BUNDLES[each])].includes(source));
      return name && kind !== 'entry-point' ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
};

// The chrome is drawn off screen, so blessed's terminal driver and its index of every widget never run.
const offScreenBlessed = {
  name: 'off-screen-blessed',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(\.\.\/(program)?|child_process)$/ }, ({ path, importer }) =>
      importer.includes('/node_modules/blessed/') ? { path, namespace: 'unused' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

// yargs measures only nsq's help, which has no wide character. The real string-width takes longer to load than Node to start.
const narrowHelp = {
  name: 'narrow-help',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^string-width$/ }, ({ path }) => ({ path, namespace: 'narrow' }));
    onLoad({ filter: /./, namespace: 'narrow' }, () => ({ contents: 'export default (text) => text.length;' }));
  },
};

/** esbuild leaves regular expressions as they are, and one wide character makes V8 hold a whole source at double size. */
const asAscii = (text) =>
  text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const id = hashOfSource();
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== id) {
  rmSync('dist', { recursive: true, force: true });
  const { metafile, outputFiles } = await build({
    entryPoints: BUNDLES,
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    // As `require`, which is what the code cache sits in.
    supported: { 'dynamic-import': false },
    define: { NSQ_BUILD: JSON.stringify(id), 'import.meta.url': 'moduleUrl', 'import.meta.dirname': '__dirname' },
    inject: ['scripts/module-url.mjs'],
    plugins: [betweenBundles, offScreenBlessed, narrowHelp],
    // Names stay, for the stack traces in the log.
    minifyWhitespace: true,
    // This also puts constants in place, which the parser's loops would otherwise look up.
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'none',
    write: false,
    metafile: true,
    logLevel: 'warning',
  });
  mkdirSync('dist');
  for (const { path, text } of outputFiles) writeFileSync(path, asAscii(text));
  for (const platform of PLATFORMS)
    cpSync(`node_modules/node-pty/prebuilds/${platform}`, `dist/prebuilds/${platform}`, { recursive: true });
  writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(Object.keys(metafile.inputs)));
  writeFileSync(STAMP, id);
}
