import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Work } from './work';

export const sleep: Work = {
  name: 'sleep',
  nsqOnly: true,
  once: true,
  rows: {
    awake: { label: 'The host with 4 Claude Code, 3 Codex and 3 OpenCode 2 at rest: PSS', unit: 'MB' },
    asleep: { label: 'The same, asleep: PSS', unit: 'MB' },
  },
  async measure() {
    // A process of its own, because a real CLI runs only where there is no network.
    const command = ['scripts/offline.mjs', process.execPath, '--import', 'tsx', 'spec/bench/ten-agents.ts'];
    return JSON.parse((await promisify(execFile)(process.execPath, command)).stdout);
  },
};
