import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { CLIS } from '../support/clis';
import { realSandbox } from '../support/real-sandbox';

const RUNS = 50;
const SCRIPT =
  'nsq run claude "$1" --name job >/dev/null && nsq wait job >/dev/null && nsq last job && nsq rm job >/dev/null';

it(`gets the answer from run, wait and last in ${RUNS} runs of ${RUNS}`, async () => {
  const { box, model } = await realSandbox([CLIS.claude]);
  onTestFinished(() => box.close());
  for (let run = 1; run <= RUNS; run++) {
    const prompt = model.script(`This is run ${run}.`, { say: `Answer ${run}` });
    const { stdout } = await promisify(execFile)('sh', ['-c', SCRIPT, 'sh', prompt], {
      cwd: box.project,
      env: box.env,
    });
    expect(stdout).toBe(`Answer ${run}\n`);
  }
});
