import { readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { describe, expect, it } from 'vitest';
import { messageFrame } from '../../lib/protocol/frames';
import { processes } from '../../lib/system/process-table';
import { callHost } from '../support/direct';
import { type Sandbox, sandbox } from '../support/sandbox';

const MB = 1024 * 1024;

/** A host that collects its garbage on SIGWINCH, and writes down what is then left, less the code that V8 has compiled. */
async function measuredHost() {
  const box = sandbox();
  const probe = box.write(
    `${box.root}/probe.cjs`,
    `process.on('SIGWINCH', () => { gc(); setTimeout(() => { gc(); const { heapUsed, external } = process.memoryUsage();
      const code = require('v8').getHeapCodeStatistics().code_and_metadata_size;
      require('fs').writeFileSync('${box.root}/memory', String(heapUsed + external - code)); }, 50); });`,
  );
  await box.try(['run', '--name', 'anchor', '--', 'cat'], { env: { NODE_OPTIONS: `--expose-gc --require ${probe}` } });
  return box;
}

async function holdings(box: Sandbox) {
  const { pid } = box.host();
  box.write(`${box.root}/memory`, '');
  process.kill(pid, 'SIGWINCH');
  await expect.poll(() => box.read(`${box.root}/memory`)).not.toBe('');
  return {
    bytes: Number(box.read(`${box.root}/memory`)),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    threads: readdirSync(`/proc/${pid}/task`).length,
    children: (await processes.all()).filter(({ parent }) => parent === pid).length,
    zombies: readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').length,
    // A log keeps one older generation.
    files: readdirSync(box.paths().folder, { recursive: true, encoding: 'utf8' }).filter(
      (name) => !name.endsWith('.1'),
    ),
  };
}

describe('the host', () => {
  it('holds no more after a thousand panes than after the first hundred', async () => {
    const box = await measuredHost();
    await box.open().until('anchor');
    const cycle = async (count: number) => {
      for (let index = 0; index < count; index++) {
        const { id } = await callHost(box, 'run', {
          kind: 'command',
          args: ['sh', '-c', index % 2 ? 'seq 3000' : 'seq 3000; exec cat'],
        });
        await callHost(box, 'wait', { agents: [id], statuses: index % 2 ? ['exited'] : ['working', 'finished'] });
        await callHost(box, 'remove', { agent: id });
      }
    };
    await cycle(100);
    const { bytes, ...before } = await holdings(box);
    await cycle(1000);
    const after = await holdings(box);
    console.log(`A thousand panes left ${after.bytes - bytes} bytes.`);
    expect(after).toMatchObject(before);
    // One pane's screen alone is 60 kB.
    expect(after.bytes - bytes).toBeLessThan(3 * MB);
    expect(box.read(box.paths().log)).toBe('');
  });

  it('neither slows a program nor grows for a terminal that does not read, or a program that does not', async () => {
    const box = await measuredHost();
    await box.run('--name', 'deaf', '--', 'sh', '-c', 'stty raw -echo; echo raw; exec sleep 6000');
    await box.untilPaneShows('deaf', 'raw');
    const stalled = connect(box.paths().socket).pause();
    box.defer(() => stalled.destroy());
    const caller = { env: box.env, cwd: '/' };
    stalled.write(
      messageFrame({
        type: 'attach',
        protocol: 1,
        caller,
        size: { cols: 200, rows: 50 },
        readOnly: false,
        focus: null,
      }),
    );
    const { bytes } = await holdings(box);
    await box.run('--name', 'flood', '--', 'seq', '30000000');
    for (let count = 0; count < 100; count++)
      await callHost(box, 'send', { agents: ['deaf'], text: 'x'.repeat(MB) }).catch(() => {});
    await box.nsq('wait', 'flood');
    expect(await box.nsq('peek', 'flood', '-n', '1')).toBe('30000000');
    expect((await holdings(box)).bytes - bytes).toBeLessThan(20 * MB);
  });
});
