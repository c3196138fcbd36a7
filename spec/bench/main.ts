// npm run bench -- [--only cat-plain,echo] [--runs 3] [--alone] [--tmux PATH] [--zellij PATH]
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findProgram } from '../support/programs';
import { AGAINST_PEERS } from './against-peers';
import { ALONE } from './alone';
import { hooks } from './hooks';
import { keeper } from './keeper';
import { type Multiplexer, nsq, tmux, zellij } from './multiplexers';
import { HEADING, rowsOf } from './report';
import { review } from './review';
import { Run } from './run';
import { sleep } from './sleep';
import type { Samples, Work } from './work';

const WORK = [...AGAINST_PEERS, ...ALONE, keeper, review, hooks, sleep];
const text = { type: 'string' } as const;
const { values: flags } = parseArgs({
  options: { only: text, runs: text, tmux: text, zellij: text, alone: { type: 'boolean' } },
});

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function peer(name: 'tmux' | 'zellij', make: (program: string) => Multiplexer): Multiplexer {
  const program = findProgram(flags[name] ?? name);
  if (!program) refuse(`${name} was not found. Put it on PATH, name it with --${name} PATH, or measure nsq --alone.`);
  console.log(execFileSync(program, ['-V'], { encoding: 'utf8' }).trim());
  return make(program);
}

async function measure(work: Work, multiplexers: Multiplexer[], shared: string): Promise<Record<string, Samples[]>> {
  const results: Record<string, Samples[]> = {};
  for (let round = 0; round < (work.once ? 1 : Number(flags.runs ?? 3)); round++) {
    for (const multiplexer of work.nsqOnly ? multiplexers.slice(0, 1) : multiplexers) {
      const run = new Run(multiplexer);
      try {
        const samples = await work.measure(run, shared);
        (results[multiplexer.name] ??= []).push(samples);
      } catch (error) {
        console.error(`A run of ${multiplexer.name} on ${work.name} does not count. ${error.message}`);
        process.exitCode = 1;
      } finally {
        await run.close();
      }
    }
  }
  return results;
}

async function main(): Promise<void> {
  if (!existsSync('/proc/self/smaps_rollup'))
    refuse('The benchmark reads CPU and memory from /proc, so it needs Linux.');
  const names = flags.only?.split(',') ?? WORK.map(({ name }) => name);
  const chosen = names.map(
    (name) =>
      WORK.find((work) => work.name === name) ?? refuse(`--only takes: ${WORK.map((work) => work.name).join(', ')}`),
  );
  const peers = flags.alone ? [] : [peer('tmux', tmux), peer('zellij', zellij)];
  const shared = mkdtempSync('/tmp/nsq-bench-input-');
  try {
    // nsq gets a Node of its own, or its PSS would be lowered by pages that it shares with this process.
    copyFileSync(process.execPath, join(shared, 'node'));
    console.log(
      `Node ${process.version}; ${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB; load ${loadavg()[0]}\n\n${HEADING}`,
    );
    for (const work of chosen)
      console.log(rowsOf(work, await measure(work, [nsq(join(shared, 'node')), ...peers], shared)).join('\n'));
  } finally {
    rmSync(shared, { recursive: true, force: true });
  }
}

void main();
