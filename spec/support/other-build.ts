import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '../..');

/** Builds the source anew in that folder, as a later version with these edits. Returns the path of its `nsq`. */
export function otherBuild(folder: string, edits: [file: string, from: string | RegExp, to: string][] = []): string {
  for (const name of ['bin', 'lib', 'scripts', 'package.json', 'tsconfig.json'])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  for (const [file, from, to] of [['package.json', /"version": ".*"/, '"version": "99.0.0"'] as const, ...edits]) {
    const text = readFileSync(join(folder, file), 'utf8');
    if (text.replace(from, to) === text) throw new Error(`${file} has no ${from}.`);
    writeFileSync(join(folder, file), text.replace(from, to));
  }
  execFileSync(process.execPath, [join(folder, 'scripts/build.mjs')], { cwd: folder });
  return join(folder, 'bin/nsq.js');
}
