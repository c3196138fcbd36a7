import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { patchOfHunk } from '../../lib/git/hunks';
import { spansWidth } from '../../lib/ui/chrome/spans';
import { commentsByRow, renumbered, subjectOf } from '../../lib/ui/review/comment-rows';
import { DiffView } from '../../lib/ui/review/diff-view';
import { hunkAround, readPatch } from '../../lib/ui/review/patch-rows';
import { rowLines } from '../../lib/ui/review/row-text';
import { scratchFolder } from '../support/scratch';

const change = (path) => ({ path, oldPath: null, kind: 'modified', added: 1, removed: 1, binary: false }) as const;
const NO_NOTES = { comments: [], seenFiles: [] };

async function fileOf(...lines: string[]) {
  const patch = ['diff --git a/f b/f', 'index 1111111..2222222 100644', '--- a/f', '+++ b/f', ...lines, ''].join('\n');
  return (await readPatch(patch, [change('f')])).files[0];
}

it('numbers every row as the two files do, and reverting each hunk gives the first file byte for byte', async () => {
  const folder = scratchFolder();
  // Lines that look like parts of a patch, and bytes that are not UTF-8.
  const text = fc.constantFrom(
    'a',
    'b',
    'c',
    '',
    '-- a/f',
    '++ b/f',
    '@@ -1 +1 @@',
    'diff --git x',
    'caf\xe9',
    'dos\r',
  );
  const edits = fc.array(fc.tuple(text, fc.option(text, { freq: 6, nil: undefined }), fc.nat(20)), {
    minLength: 30,
    maxLength: 60,
  });
  const property = fc.asyncProperty(edits, fc.boolean(), async (lines, endsLine) => {
    const before = lines.map(([line]) => line);
    const after = lines.flatMap(([line, , dice]) => [[], [line, 'new'], ['other']][dice] ?? [line]);
    writeFileSync(join(folder, 'old'), `${before.join('\n')}\n`, 'latin1');
    writeFileSync(join(folder, 'f'), `${after.join('\n')}${endsLine ? '\n' : ''}`, 'latin1');
    for (let round = 0; ; round++) {
      const patch = spawnSync('git', ['diff', '--no-index', 'old', 'f'], { cwd: folder }).stdout;
      if (patch.length === 0) break;
      const [file] = (await readPatch(patch.toString(), [change('f')])).files;
      for (const { kind, text, oldLine, newLine } of round === 0 ? file.rows : []) {
        const shown = text.slice(1).replace('\ufffd', '\xe9');
        if (kind === 'same' || kind === 'removed') expect(before[oldLine - 1]).toBe(shown);
        if (kind === 'same' || kind === 'added') expect(after[newLine - 1]).toBe(shown);
      }
      const hunk = hunkAround(file.rows.at(-1)).map((row) => row.text);
      const input = patchOfHunk(patch, file.header, hunk.join('\n'));
      execFileSync('git', ['apply', '--reverse', '--whitespace=nowarn'], { cwd: folder, input });
    }
    expect(readFileSync(join(folder, 'f'), 'latin1')).toBe(`${before.join('\n')}\n`);
  });
  await fc.assert(property, { seed: 14, numRuns: 25 });
});

describe('a row', () => {
  const marked = (row) =>
    rowLines(row, 80, null).flatMap((spans) => spans.filter(([, role]) => role?.endsWith('Word')));

  it('has the words that changed marked, unless the whole line did', async () => {
    const { rows } = await fileOf(
      '@@ -1,2 +1,2 @@',
      '-const tax = 1.2;',
      '-one two',
      '+const vat = 1.2;',
      '+else entirely',
    );
    expect(rows.slice(2).map(marked)).toEqual([[['tax', 'removedWord']], [], [['vat', 'addedWord']], []]);
  });

  it('wraps within its width, and spells control characters out', async () => {
    const { rows } = await fileOf('@@ -0,0 +1 @@', `+\x1b[2J${'日本'.repeat(20)}`);
    const lines = rowLines(rows[2], 40, null);
    expect(Math.max(...lines.map(spansWidth))).toBeLessThanOrEqual(40);
    expect(
      lines
        .flat()
        .map(([text]) => text)
        .join('')
        .replace(/ /g, ''),
    ).toBe(`1+\\x1b[2J${'日本'.repeat(20)}`);
  });
});

describe('a comment', () => {
  it('has the lines of the new file, or of the old where all were removed', async () => {
    const file = await fileOf('@@ -7,3 +9,2 @@', ' same', '-gone', '-gone too', '+new');
    expect(subjectOf(file, file.rows.slice(2))).toMatchObject({ side: 'new', from: 9, to: 10 });
    expect(subjectOf(file, file.rows.slice(3, 5))).toMatchObject({ side: 'old', from: 8, to: 9 });
    expect(subjectOf(file, file.rows.slice(0, 1))).toMatchObject({ from: 0, quote: [] });
  });

  it('follows its line into a diff with other numbers', async () => {
    const file = await fileOf('@@ -1,1 +1,3 @@', '+above', ' same', '+wanted');
    const comment = { id: 1, path: 'f', side: 'new', from: 2, to: 2, quote: ['+wanted'], text: 'Why?' } as const;
    expect([...commentsByRow([comment], [file]).keys()]).toEqual([file.rows.at(-1)]);
    expect(renumbered({ ...comment, from: 1 }, [file])).toMatchObject({ from: 2, to: 3 });
  });
});

it('lays out only the rows on screen, however long the diff is', async () => {
  const file = await fileOf(
    '@@ -0,0 +1,50000 @@',
    ...Array.from({ length: 50_000 }, (_, index) => `+line ${index + 1}`),
  );
  const view = new DiffView([file], NO_NOTES);
  let reads = 0;
  for (const row of file.rows) {
    const { text } = row;
    Object.defineProperty(row, 'text', { get: () => (reads++, text) });
  }
  view.move(25_001);
  expect(view.lines({ cols: 80, rows: 20 }).at(-1).spans.at(-1)[0]).toBe('line 25000');
  expect(reads).toBeLessThan(200);
});
