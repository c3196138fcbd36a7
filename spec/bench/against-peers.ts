import { constants, openSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { AGENT_RECORDINGS, recording } from '../support/recordings';
import type { Run } from './run';
import { type Kind, LINES, textOf } from './texts';
import { ECHO, echoes, rareLetters } from './typing';
import type { Work } from './work';

const PANES = 20;
const REPLAY_SECONDS = 60;
const IDLE_SECONDS = 60;
// Small enough to count a flood by, and large enough that starting cat is a small part of it.
const FLOOD_FILE_BYTES = 250_000;
export const REST = 'exec sleep 100000';
export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Holds a pane's script until the run writes the file `go`. */
const ON_GO = 'until [ -e go ]; do sleep 0.2; done';

const cat = (kind: Kind): Work => ({
  name: `cat-${kind.toLowerCase()}`,
  rows: { time: { label: `cat of 20 MB, ${kind}`, unit: 'ms', targets: [{ of: 'faster', times: 0.6 }] } },
  async measure(run, shared) {
    const { file, end } = textOf(shared, kind, { bytes: 20_000_000 });
    await run.start([`read line; cat '${file}'; ${REST}`]);
    await run.settle();
    const started = performance.now();
    run.terminal.type('\r');
    return { time: [(await run.terminal.shows(...end)) - started] };
  },
});

const echoTargets = [
  { of: 'tmux', times: 1.4 },
  { of: 'zellij', times: 1 },
] as const;
const echo: Work = {
  name: 'echo',
  rows: {
    first: { label: 'Key to echo, first launch: median', unit: 'ms', targets: [...echoTargets] },
    firstTail: {
      label: 'Key to echo, first launch: p99',
      unit: 'ms',
      from: 'first',
      percentile: 99,
      targets: [echoTargets[1]],
    },
    again: { label: 'Key to echo, reattached: median', unit: 'ms', targets: [...echoTargets] },
    againTail: {
      label: 'Key to echo, reattached: p99',
      unit: 'ms',
      from: 'again',
      percentile: 99,
      targets: [echoTargets[1]],
    },
  },
  async measure(run) {
    await run.start([ECHO]);
    await run.settle();
    const first = await echoes(run);
    await run.reattach(...rareLetters(first.length));
    await run.settle();
    return { first, again: await echoes(run, first.length, first.length) };
  },
};

const flood: Work = {
  name: 'flood',
  rows: {
    echo: { label: 'Key to echo, three panes flooding: median', unit: 'ms' },
    tail: {
      label: 'Key to echo, three panes flooding: p99',
      unit: 'ms',
      from: 'echo',
      percentile: 99,
      targets: [{ of: 'tmux', times: 1 }],
    },
    flow: { label: 'What those three panes got through meanwhile', unit: 'MB/s' },
  },
  async measure(run, shared) {
    const { file, end } = textOf(shared, 'coloured', { bytes: FLOOD_FILE_BYTES });
    const flooding = (index: number) =>
      `${ON_GO}; : > flooding-${index}; until [ -e stop ]; do cat '${file}'; printf . >> printed; done; echo flooded-${index}; ${REST}`;
    const filesPrinted = () => statSync(join(run.folder, 'printed')).size;
    run.write('printed', '');
    await run.start([ECHO, ...times(3, flooding)]);
    await run.settle();
    run.write('go', '');
    await run.untilFiles(times(3, (index) => `flooding-${index}`));
    const [printedBefore, started] = [filesPrinted(), performance.now()];
    const echo = await echoes(run);
    const flow = ((filesPrinted() - printedBefore) * FLOOD_FILE_BYTES) / (performance.now() - started) / 1000;
    run.write('stop', '');
    await run.terminal.shows(...end, ...times(3, (index) => `flooded-${index}`));
    return { echo, flow: [flow] };
  },
};

/** Writes a recording to a pane at its own pace, over and over, each pane a little behind the last. */
async function replayInto(run: Run, index: number): Promise<void> {
  const { reads } = recording(AGENT_RECORDINGS[index % AGENT_RECORDINGS.length]);
  const pipe = new Socket({ fd: openSync(join(run.folder, `pipe-${index}`), constants.O_RDWR), readable: false });
  const started = performance.now();
  for (let offset = index * 0.037; offset < REPLAY_SECONDS; offset += reads.at(-1).at - reads[0].at) {
    for (const { at, text } of reads) {
      const due = offset + at - reads[0].at;
      if (due > REPLAY_SECONDS) break;
      await delay(started + due * 1000 - performance.now());
      pipe.write(text);
    }
  }
  // CAN ends a sequence that the last read left open.
  await new Promise((resolve) => pipe.write(`\x18\x1b[?2026l\x1b[m\x1b[H\x1b[2Jreplayed-${index}.`, resolve));
  pipe.destroy();
}

const replay: Work = {
  name: 'replay',
  rows: {
    cpu: {
      label: '20 agents replayed for a minute, 4 visible: CPU',
      unit: '% core',
      targets: [
        { of: 'tmux', times: 1 },
        { of: 'zellij', times: 0.5 },
      ],
    },
    bytes: {
      label: 'The same: sent to the terminal',
      unit: 'kB/s',
      targets: [{ of: 'tmux', times: 1 }],
    },
  },
  async measure(run) {
    await run.exec('mkfifo', ...times(PANES, (index) => `pipe-${index}`));
    await run.start(times(PANES, (index) => `stty raw -echo; cat pipe-${index}; ${REST}`));
    await run.settle();
    const [cpu, bytes] = [await run.cpuMs(), run.terminal.bytes];
    await Promise.all(times(PANES, (index) => replayInto(run, index)));
    await run.terminal.shows(...times(4, (index) => `replayed-${index}.`));
    return {
      cpu: [((await run.cpuMs()) - cpu) / REPLAY_SECONDS / 10],
      bytes: [(run.terminal.bytes - bytes) / REPLAY_SECONDS / 1000],
    };
  },
};

const idle: Work = {
  name: 'idle',
  once: true,
  rows: { cpu: { label: '20 idle panes: CPU over a minute', unit: '% core', limit: 0.1 } },
  async measure(run) {
    await run.start(times(PANES, () => REST));
    await delay(5000);
    await run.settle();
    const before = await run.cpuMs();
    await delay(IDLE_SECONDS * 1000);
    const cpu = ((await run.cpuMs()) - before) / IDLE_SECONDS / 10;
    await run.terminal.shows('pane-ready-3.');
    return { cpu: [cpu] };
  },
};

/** Fills every pane's history, leaves the first echoing, and returns how long that took. */
export async function fill(run: Run, shared: string, panes: number, lines: number): Promise<number> {
  const { file, end } = textOf(shared, 'plain', { lines: lines + 50 });
  await run.start(
    times(panes, (index) => `${ON_GO}; cat '${file}'; : > filled-${index}; ${ECHO}`),
    lines,
  );
  const started = performance.now();
  run.write('go', '');
  await run.untilFiles(times(panes, (index) => `filled-${index}`));
  await run.terminal.shows(...end);
  const took = performance.now() - started;
  // Whatever a multiplexer does with history once it is quiet, this gives it the time.
  await delay(10_000);
  await run.settle();
  return took;
}

const memory: Work = {
  name: 'memory',
  once: true,
  rows: {
    pss: {
      label: '20 panes with 10,000 lines each: PSS',
      unit: 'MB',
      targets: [
        { of: 'tmux', times: 1.25 },
        { of: 'zellij', times: 0.5 },
      ],
    },
  },
  async measure(run, shared) {
    await fill(run, shared, PANES, 10_000);
    return { pss: [await run.memoryMb()] };
  },
};

export const AGAINST_PEERS = [...(Object.keys(LINES) as Kind[]).map(cat), echo, flood, replay, idle, memory];
