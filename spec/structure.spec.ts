import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const filesIn = (folder: string): string[] =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : filesIn(path);
    return /(?<!\.d)\.ts$/.test(path) ? path : [];
  });
const SOURCES = new Map(['lib', 'spec', 'scripts'].flatMap(filesIn).map((file) => [file, readFileSync(file, 'utf8')]));
const LIB = [...SOURCES.keys()].filter((file) => file.startsWith('lib/'));

/** Imports of types count too. */
function importsOf(file: string): string[] {
  const paths = [...SOURCES.get(file).matchAll(/ from '(\.[^']+)'/g)].map(([, path]) => join(dirname(file), path));
  return paths.flatMap((path) => [`${path}.ts`, `${path}/index.ts`]).filter((path) => SOURCES.has(path));
}

it('has no import cycle', () => {
  const done = new Set<string>();
  const visit = (file: string, trail: string[]) => {
    expect(trail, [...trail, file].join(' -> ')).not.toContain(file);
    if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
    done.add(file);
  };
  for (const file of LIB) visit(file, []);
  expect(done.size).toBe(LIB.length);
});

it('exports nothing that no other file names', () => {
  const words = new Map([...SOURCES].map(([file, text]) => [file, new Set(text.match(/\w+/g))]));
  const unused = LIB.flatMap((file) =>
    [...SOURCES.get(file).matchAll(/^export (?:abstract |async )?(?:const|function\*?|class|interface|type) (\w+)/gm)]
      .filter(([, name]) => ![...words].some(([other, used]) => other !== file && used.has(name)))
      .map(([, name]) => `${file}: ${name}`),
  );
  expect(unused).toEqual([]);
});
