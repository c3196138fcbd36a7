import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { manyFiles } from '../support/repository';
import { fill, REST, times } from './against-peers';
import { Run } from './run';
import { BenchTerminal } from './terminal';
import { ECHO, echoes, rareLetters } from './typing';
import { percentile, type Row, type Work } from './work';

const REPEATS = 7;
// For the look that git takes after a turn, which a user's next prompt seldom meets.
const GIT_RESTS_MS = 1500;
const FRAME_MS = 1000 / 60;

/** From spawn to exit, on the same kind of terminal as the rest. */
async function timeOf(run: Run, command: string[]): Promise<{ ms: number; terminal: BenchTerminal }> {
  const terminal = new BenchTerminal(command, run.folder, run.env);
  await terminal.exited;
  return { ms: performance.now() - terminal.started, terminal };
}

const startUp: Work = {
  name: 'start',
  nsqOnly: true,
  rows: {
    node: { label: '`node -e 0`', unit: 'ms' },
    ls: { label: '`nsq ls --json`', unit: 'ms', targets: [{ of: 'node', times: 1.4 }] },
    reattach: { label: 'Reattach to first full frame', unit: 'ms', targets: [{ of: 'node', times: 2.5 }] },
    cold: { label: 'Cold `nsq` to first frame', unit: 'ms', targets: [{ of: 'node', times: 4 }] },
  },
  async measure(run) {
    const samples = { node: [], ls: [], reattach: [], cold: [] };
    const nsq = run.multiplexer.attach(run);
    await run.start(times(4, () => REST));
    await run.settle();
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      samples.node.push((await timeOf(run, [nsq[0], '-e', '0'])).ms);
      const listing = await timeOf(run, [...nsq, 'ls', '--json']);
      await listing.terminal.shows('"number": 4');
      samples.ls.push(listing.ms);
      samples.reattach.push(await run.reattach(...times(4, (index) => `pane-ready-${index}.`)));
      const cold = new Run(run.multiplexer);
      samples.cold.push(await cold.start([REST]).finally(() => cold.close()));
    }
    return samples;
  },
};

function installStandIn(run: Run, node: string): void {
  run.write(
    'claude',
    `#!/bin/sh\nexec '${node}' '${join(import.meta.dirname, '../support/stand-in-claude.mjs')}' "$@"\n`,
  );
}

const permission: Work = {
  name: 'permission',
  nsqOnly: true,
  rows: { paint: { label: 'Permission hook to sidebar painted: p99', unit: 'ms', percentile: 99, limit: FRAME_MS } },
  async measure(run) {
    const [node, nsq] = run.multiplexer.attach(run);
    installStandIn(run, node);
    await run.start([REST]);
    const { id } = JSON.parse(await run.exec(node, nsq, 'run', 'claude', 'HOLD never', '--json'));
    await run.exec(node, nsq, 'wait', id, '--for', 'working');
    await run.settle();
    const [, url, secret] = /url = "(.*)"[^]*Bearer (\w+)/.exec(
      readFileSync(join(run.env.NSQ_HOME, 'layers', id, 'curl.conf'), 'utf8'),
    );
    const paint: number[] = [];
    for (const letter of rareLetters(100)) {
      const hook = request(url, { method: 'POST', agent: false, headers: { authorization: `Bearer ${secret}` } }).on(
        'error',
        () => {},
      );
      await delay(60);
      const body = JSON.stringify({
        hook_event_name: 'PermissionRequest',
        tool_name: 'Bash',
        tool_input: { command: letter },
      });
      paint.push(await run.terminal.delayOf(letter, () => hook.end(body)));
      await run.terminal.shows(letter);
      hook.destroy();
    }
    return { paint };
  },
};

/** Ten times the size: memory and time may grow tenfold, and the echo by no more than noise. */
function scaling(name: string, what: string, small: [number, number], large: [number, number]): Work {
  const row = (measure: string, limit: number): Row => ({ label: `${what}: ${measure}`, unit: 'times', limit });
  return {
    name,
    nsqOnly: true,
    once: true,
    rows: { time: row('time to fill', 10), memory: row('PSS', 10), echo: row('median echo', 1.25) },
    async measure(run, shared) {
      const measure = async (each: Run, [panes, lines]: [number, number]) => {
        const time = await fill(each, shared, panes, lines);
        return [time, await each.memoryMb(), percentile(await echoes(each), 50)];
      };
      const other = new Run(run.multiplexer);
      const before = await measure(other, small).finally(() => other.close());
      const [time, memory, echo] = (await measure(run, large)).map((value, index) => [value / before[index]]);
      return { time, memory, echo };
    },
  };
}

async function makeRepository(run: Run, files: number): Promise<void> {
  for (const [name, text] of Object.entries(manyFiles(files))) run.write(`repository/${name}`, text);
  await run.exec(
    'sh',
    '-c',
    'cd repository && git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.invalid commit -qm Start',
  );
}

const heldRow = (how: string): Row => ({
  label: `30,000 files: what its checkpoint adds to the start of a turn that is ${how}`,
  unit: 'ms',
  limit: 300,
});

/** With the longest hold, so that this is the time of a whole checkpoint and not the limit in the config. */
const checkpoints: Work = {
  name: 'checkpoints',
  nsqOnly: true,
  once: true,
  rows: { send: heldRow('sent'), keys: heldRow('typed in the pane') },
  async measure(run) {
    const [node, bin] = run.multiplexer.attach(run);
    const nsq = (...args: string[]) => run.exec(node, bin, ...args);
    installStandIn(run, node);
    await makeRepository(run, 30_000);
    await run.start([REST]);
    await nsq('run', 'claude', '--name', 'agent', '--cwd', 'repository');
    const config = join(run.env.NSQ_HOME, 'config.toml');
    const otherSettings = readFileSync(config, 'utf8');
    let turns = 0;
    const timeToFirstEdit = async (how: 'send' | 'keys', enabled: boolean): Promise<number> => {
      writeFileSync(config, `${otherSettings}\n[checkpoints]\nenabled = ${enabled}\nwait = 2\n`);
      const file = `repository/turn-${++turns}`;
      // The user has edited a file since the last turn, so the checkpoint has something to store.
      run.write('repository/src/0/0.txt', `${turns}\n`);
      await nsq('diff', 'agent');
      await delay(GIT_RESTS_MS);
      const started = Date.now();
      await nsq(how, 'agent', `WRITE turn-${turns}`, ...(how === 'keys' ? ['Enter'] : []));
      await run.untilFiles([file]);
      await nsq('wait', 'agent');
      const { checkpoint } = JSON.parse(await nsq('turns', 'agent', '--json')).at(-1);
      if (turns > 1 && checkpoint !== (enabled ? 'exact' : 'none')) throw new Error(`A checkpoint was ${checkpoint}.`);
      return statSync(join(run.folder, file)).mtimeMs - started;
    };
    await timeToFirstEdit('send', true);
    const samples = { send: [], keys: [] };
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      for (const how of ['send', 'keys'] as const) {
        samples[how].push((await timeToFirstEdit(how, true)) - (await timeToFirstEdit(how, false)));
      }
    }
    return samples;
  },
};

const squad: Work = {
  name: 'squad',
  nsqOnly: true,
  once: true,
  rows: {
    echo: {
      label: '30 agents in a repository of 50,000 files against none: median echo, with git at work',
      unit: 'times',
      limit: 1.25,
    },
  },
  async measure(run) {
    const [node, nsq] = run.multiplexer.attach(run);
    installStandIn(run, node);
    await makeRepository(run, 50_000);
    await run.start([ECHO]);
    await run.settle();
    const alone = await echoes(run);
    const names = times(30, (index) => `agent-${index}`);
    for (const [index, name] of names.entries()) {
      await run.exec(
        node,
        nsq,
        'run',
        'claude',
        '--name',
        name,
        '--cwd',
        'repository',
        '--tab',
        name,
        ...(index % 5 ? [] : ['--worktree']),
      );
    }
    await run.settle();
    await run.exec(node, nsq, 'send', names.join(), 'WRITE new.txt');
    await run.exec(node, nsq, 'wait', names.join());
    return { echo: [percentile(await echoes(run, alone.length, alone.length), 50) / percentile(alone, 50)] };
  },
};

export const ALONE = [
  startUp,
  permission,
  squad,
  checkpoints,
  scaling('panes', '100 panes against 10', [10, 10_000], [100, 10_000]),
  scaling('history', '100,000 lines against 10,000', [4, 10_000], [4, 100_000]),
];
