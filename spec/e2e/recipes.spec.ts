import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { makeRepository } from '../support/repository';
import { standInSandbox } from '../support/stand-in';

const RECIPES = [...readFileSync('docs/recipes.md', 'utf8').matchAll(/^## (.*)\n[^]*?```sh\n([^]*?)```/gm)];

/** What the stand-in makes of each prompt. */
const MEANINGS = {
  Summarise: 'SAY the summary',
  'Add a changelog': 'RUN echo news > CHANGELOG.md',
  'Run the tests': 'RUN make test',
};
const OUTCOMES = {
  'Ask, and print the answer': /finished\nthe summary\nRemoved ask/,
  'Two attempts at once, and keep one': /\+news[^]*Merged nsq\/first into main[^]*nsq\/second are removed/,
  'Queue the next steps, and walk away': /finished\n[^]*granted +dangerous mode +Claude wants to run: make test/,
  'Grant one known command, and no other': /Answered yes to: Claude wants to run: make test\nfinished/,
  'Hand a failing build to an agent': /exited\n[^]*the summary/,
};

it.for(RECIPES.map(([, title, script]) => ({ title, script })))(
  'the recipe $title works',
  async ({ title, script }) => {
    const box = standInSandbox({ STAND_IN_MEANINGS: JSON.stringify(MEANINGS) });
    makeRepository(box, { Makefile: '' });
    box.script('make', 'echo 1 test failed; exit 2');
    const output = join(box.root, 'output.txt');
    const terminal = box.terminal([
      '/bin/sh',
      '-c',
      'sh -e "$1" > "$2" 2>&1',
      'sh',
      box.write(join(box.root, 'recipe.sh'), script),
      output,
    ]);
    expect([await terminal.exited, box.read(output)]).toEqual([0, expect.stringMatching(OUTCOMES[title])]);
  },
);
