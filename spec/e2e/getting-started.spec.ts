import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { makeRepository } from '../support/repository';
import { standInSandbox } from '../support/stand-in';

const PAGE = readFileSync('docs/getting-started.md', 'utf8');

/** Each command of the page, with the lines that the page shows under it. */
const STEPS = [...PAGE.matchAll(/```console\n([^]*?)```/g)]
  .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
  .map((step) => step.trimEnd().split('\n'));

const MEANINGS = Object.fromEntries(
  ['hello', 'oops'].map((word) => [`Run this command: echo ${word}`, `RUN echo ${word} > hello.txt`]),
);
// An age, and a count of changed lines that git may not have made yet.
const withoutTiming = (line: string) => line.replace(/ \d+s +/, ' ').replace(' +0 -0]', ']');

it('prints what "Getting started" shows, for each of its commands', async () => {
  const box = standInSandbox({ STAND_IN_MEANINGS: JSON.stringify(MEANINGS) });
  makeRepository(box, { 'README.md': '' });
  expect(STEPS.length).toBeGreaterThan(10);
  for (const [command, ...shown] of STEPS) {
    const terminal = box.terminal(['/bin/sh', '-c', `${command} > ../output 2>&1`]);
    const code = await terminal.exited;
    const printed = box.read('../output').split('\n');
    expect(printed.map(withoutTiming), command).toEqual(expect.arrayContaining(shown.map(withoutTiming)));
    expect(code, command).toBe(shown[0] === 'needs-you' ? 3 : 0);
  }
});
