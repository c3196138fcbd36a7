import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { sessionPaths } from '../../lib/protocol/paths';
import { claimant } from '../support/processes';
import { REST, times } from './against-peers';
import { procText, type Run } from './run';
import { ECHO, echoes } from './typing';
import type { Work } from './work';

const PANES = 20;
const IDLE_MS = 10_000;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const memoryMb = (pid: number) => Number(/^Pss: +(\d+)/m.exec(procText(pid, 'smaps_rollup'))[1]) / 1024;
const wakeUps = (pid: number) => Number(/^voluntary_ctxt_switches:\s+(\d+)/m.exec(procText(pid, 'status'))[1]);

async function named(run: Run, name: string): Promise<number[]> {
  return (await run.pids()).filter((pid) => procText(pid, 'cmdline').includes(`\0${name}\0`));
}

/** They lie in memory, and no process's PSS counts them. */
function journalsMb(keeper: number): number {
  const files = readdirSync(`/proc/${keeper}/fd`).map((fd) => `/proc/${keeper}/fd/${fd}`);
  const journals = files.filter((file) => readlinkSync(file).endsWith('(deleted)'));
  return sum(journals.map((file) => statSync(file).blocks * 512)) / 2 ** 20;
}

export const keeper: Work = {
  name: 'keeper',
  nsqOnly: true,
  rows: {
    keeper: { label: `The keeper of ${PANES} panes: PSS`, unit: 'MB', limit: 2 },
    waiters: { label: 'Their waiters together: PSS', unit: 'MB' },
    journals: { label: 'Their journals together, with little output', unit: 'MB' },
    wakeUps: {
      label: 'Wake-ups of the keeper and the waiters, during typing and 10 idle seconds',
      unit: 'count',
      limit: 0,
    },
    takeover: { label: '`kill -9` of the host to the next full frame', unit: 'ms', limit: 1000 },
    reload: { label: '`nsq reload` to the next full frame', unit: 'ms' },
    echo: { label: 'Key to echo, first host: median', unit: 'ms' },
    echoAfter: { label: 'Key to echo, after a crash and a reload: median', unit: 'ms' },
    idle: { label: 'CPU of the idle session after those', unit: '% core', limit: 0.1 },
  },
  async measure(run) {
    const [node, nsq] = run.multiplexer.attach(run);
    await run.start([ECHO, ...times(PANES - 1, () => REST)]);
    await run.settle();
    const [[keeperPid], waiters] = [await named(run, 'nsq-keeper'), await named(run, 'nsq-waiter')];
    if (waiters.length !== PANES) throw new Error(`Found ${waiters.length} waiters.`);
    const sleepers = [keeperPid, ...waiters];
    const wakeUpsBefore = sum(sleepers.map(wakeUps));
    const echo = await echoes(run);
    await delay(IDLE_MS);
    const samples = {
      keeper: [memoryMb(keeperPid)],
      waiters: [sum(waiters.map(memoryMb))],
      journals: [journalsMb(keeperPid)],
      wakeUps: [sum(sleepers.map(wakeUps)) - wakeUpsBefore],
    };

    const host = claimant(sessionPaths(run.env.NSQ_HOME, 'default').lock);
    const killedAt = performance.now();
    process.kill(host.pid, 'SIGKILL');
    const takeover = [(await run.terminal.shows('nsq crashed at', 'pane-ready-1.')) - killedAt];
    await run.settle();
    const askedAt = performance.now();
    const [shownAt] = await Promise.all([
      run.terminal.shows('Reloaded', 'pane-ready-1.'),
      run.exec(node, nsq, 'reload'),
    ]);
    await run.settle();
    const echoAfter = await echoes(run, 150, 150);
    await run.settle();
    const cpuBefore = await run.cpuMs();
    await delay(IDLE_MS);
    const idle = [(((await run.cpuMs()) - cpuBefore) / IDLE_MS) * 100];
    return { ...samples, takeover, reload: [shownAt - askedAt], echo, echoAfter, idle };
  },
};
