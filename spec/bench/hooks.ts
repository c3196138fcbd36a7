import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import type { Row, Work } from './work';

const TITLES = { claude: 'Claude Code', codex: 'Codex', opencode1: 'OpenCode 1', opencode2: 'OpenCode 2' };
const NODE_STARTS = 5;

const rowOf = (title: string): Row => ({
  label: `What hooks add to a tool call of ${title}`,
  unit: 'ms',
  targets: [{ of: 'node', times: 0.5 }],
});

function nodeStartMs(): number {
  const started = performance.now();
  spawnSync(process.execPath, ['-e', '0'], { env: {} });
  return performance.now() - started;
}

export const hooks: Work = {
  name: 'hooks',
  nsqOnly: true,
  once: true,
  rows: {
    node: { label: '`node -e 0`, beside the CLIs', unit: 'ms' },
    ...Object.fromEntries(Object.entries(TITLES).map(([name, title]) => [name, rowOf(title)])),
  },
  async measure() {
    const samples = { node: [] };
    for (const name of Object.keys(TITLES)) {
      // A process of its own, because a real CLI runs only where there is no network.
      const command = ['scripts/offline.mjs', process.execPath, '--import', 'tsx', 'spec/bench/tool-calls.ts', name];
      samples[name] = JSON.parse((await promisify(execFile)(process.execPath, command)).stdout);
      samples.node.push(...Array.from({ length: NODE_STARTS }, nodeStartMs));
    }
    return samples;
  },
};
