import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { describe, expect, it } from 'vitest';
import { ModuleGraph } from './support/module-graph';

describe('the source', () => {
  const files = ts.sys.readDirectory('.', ['.ts'], ['**/node_modules', '**/*.d.ts'], ['lib', 'spec', 'scripts']);
  const graph = new ModuleGraph(Object.fromEntries(files.map((file) => [file, readFileSync(file, 'utf8')])));

  it('is all read', () => {
    expect(files).toEqual(expect.arrayContaining(['lib/host/main.ts', 'spec/structure.spec.ts']));
  });

  it('has no import cycle', () => {
    expect(graph.cycles('lib')).toEqual([]);
  });

  it('exports nothing that no other file takes', () => {
    // OpenCode is given that file as text, and imports it itself.
    expect(graph.deadExports('lib')).toEqual(['lib/agents/kinds/opencode/plugin.ts: createPlugin']);
  });
});

describe('the check for cycles', () => {
  const cyclesWith = (text: string) =>
    new ModuleGraph({ 'lib/a/index.ts': `import '../b'; export class A {}`, 'lib/b.ts': `${text}; export {}` }).cycles(
      'lib',
    );

  it.each([
    `import { A } from './a'`,
    `import type { A } from './a/index'`,
    `import './a'`,
    `export { A } from './a'`,
    `export * from './a'`,
    `export * as a from './a'`,
    `const later = () => import('./a')`,
    `type Later = import('./a').A`,
  ])('sees %s', (text) => {
    expect(cyclesWith(text)).toEqual(['lib/a/index.ts -> lib/b.ts -> lib/a/index.ts']);
  });

  it('takes no comment or string for an import', () => {
    expect(cyclesWith(`/* import { A } from './a' */ const text = "import('./a')"`)).toEqual([]);
  });
});

describe('the check for dead exports', () => {
  const deadWith = (text: string, exporter = 'export function close() {} close();') =>
    new ModuleGraph({
      'lib/a.ts': exporter,
      'spec/other.ts': 'export function close() {}',
      'spec/user.ts': `${text}; export {}`,
    }).deadExports('lib');

  it.each([
    `const socket = { close() {} }; socket.close()`,
    `import { close } from './other'`,
    `import * as a from '../lib/a'; const { close } = { close: 1 }`,
    `import * as a from '../lib/a'; const { open } = a; a.open()`,
    `/* close */ await import('../lib/a')`,
  ])('is not taken in by %s', (text) => {
    expect(deadWith(text)).toEqual(['lib/a.ts: close']);
  });

  it.each([
    ['export const [close] = [1]', 'close'],
    ['export interface Close {}', 'Close'],
    ['export enum Close {}', 'Close'],
    ['const close = 1; export { close }', 'close'],
    [`export { close } from '../spec/other'`, 'close'],
    ['export default 1', 'default'],
  ])('sees %s', (exporter, name) => {
    expect(deadWith('', exporter)).toEqual([`lib/a.ts: ${name}`]);
  });

  it.each([
    `import { close as end } from '../lib/a'`,
    `export { close } from '../lib/a'`,
    `import * as a from '../lib/a'; a.close()`,
    `import * as a from '../lib/a'; Object.values(a)`,
    `import * as a from '../lib/a'; const table = a as object`,
    `(await import('../lib/a')).close()`,
    `const [{ close }] = await Promise.all([import('../lib/a')])`,
    `import type * as A from '../lib/a'; (({}) as typeof A).close()`,
  ])('counts %s as a use', (text) => {
    expect(deadWith(text)).toEqual([]);
  });
});
