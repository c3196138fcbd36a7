import { BenchTerminal } from './terminal';
import { ECHO, echoes } from './typing';
import type { Work } from './work';

const LINES = 50_000;
// A key that is held down.
const REPEAT_MS = 33;

export const review: Work = {
  name: 'review',
  nsqOnly: true,
  rows: {
    still: { label: 'Echo in a pane, beside a second terminal at rest: median', unit: 'ms' },
    scrolling: {
      label: 'The same while that terminal pages through a diff of 50,000 lines',
      unit: 'ms',
      targets: [{ of: 'still', times: 1.25 }],
    },
    worst: { label: 'The same: p99', unit: 'ms', percentile: 99 },
  },
  async measure(run) {
    const lines = (word: string) =>
      Array.from({ length: LINES / 2 }, (_, index) => `const ${word}${index} = f(${index});\n`);
    run.write('big.js', lines('before').join(''));
    await run.exec(
      'sh',
      '-c',
      'git init -q && echo "*" > .git/info/exclude && git add -f big.js && git -c user.name=bench -c user.email=bench@example.invalid commit -qm Start',
    );
    run.write('big.js', lines('after').join(''));
    await run.start([ECHO]);
    const second = new BenchTerminal(run.multiplexer.attach(run), run.folder, run.env);
    let paging;
    try {
      await second.shows('pane-ready-0.');
      second.type('\x1dg');
      await second.shows('before1 ');
      await run.settle();
      const still = await echoes(run);
      paging = setInterval(() => second.type(' '), REPEAT_MS);
      const scrolling = await echoes(run, still.length, still.length);
      if (second.screen().includes('before1 ')) throw new Error('The diff did not scroll.');
      return { still, scrolling, worst: scrolling };
    } finally {
      clearInterval(paging);
      await second.close();
    }
  },
};
