// Prints the memory of a session with ten real agents that have each had a turn, awake and then asleep.
import { treeMark } from '../../lib/store/survivors';
import { survey } from '../../lib/system/process-tree';
import { CLIS } from '../support/clis';
import { realSandbox } from '../support/real-sandbox';
import { procText } from './run';

const KINDS = ['claude', 'codex', 'opencode'];
const AGENTS = 10;

const { box } = await realSandbox([CLIS.claude, CLIS.codex, CLIS.opencode2]);

async function memoryMb(): Promise<number> {
  const { members } = await survey({ roots: [], marked: (mark) => mark.startsWith(treeMark(box.paths())) });
  const pids = new Set([box.host(), ...members].map(({ pid }) => pid));
  return [...pids].reduce(
    (sum, pid) => sum + Number(/^Pss: +(\d+)/m.exec(procText(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024,
    0,
  );
}

try {
  const names = [];
  for (let index = 0; index < AGENTS; index++) {
    names.push((await box.run(KINDS[index % KINDS.length], 'Say hello.')).name);
    await box.nsq('wait', names.at(-1));
  }
  const awake = [await memoryMb()];
  await box.nsq('sleep', names.join());
  console.log(JSON.stringify({ awake, asleep: [await memoryMb()] }));
} finally {
  await box.close();
}
