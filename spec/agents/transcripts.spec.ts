import { execFileSync } from 'node:child_process';
import { appendFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { FileLane } from '../../lib/agents/files/file-lane';
import { readPart } from '../../lib/agents/files/regular-files';
import { adapters } from '../../lib/agents/registry';
import { JsonTail } from '../../lib/agents/transcript/json-tail';
import { scratchFolder, testScope } from '../support/scratch';
import { launchSpec, rig } from './support/rig';

vi.mock('node:fs/promises', { spy: true });
vi.mock('../../lib/agents/files/regular-files', { spy: true });
afterEach(() => void vi.useRealTimers());

const MB = 1024 * 1024;

async function tailed(prepare: (path: string) => void = (path) => writeFileSync(path, ''), isBusy = () => true) {
  const path = join(scratchFolder(), 'transcript.jsonl');
  const lines = [];
  prepare(path);
  const tail = new JsonTail({ scope: testScope(), files: new FileLane(), isBusy, onLine: (line) => lines.push(line) });
  await tail.follow(path);
  return { path, lines, tail };
}

function fifo(): string {
  const path = join(scratchFolder(), 'fifo');
  execFileSync('mkfifo', [path]);
  return path;
}

/** Each look at a path in that folder hangs until the spec ends. Returns those that hang. */
function stall(folder: string): string[] {
  const hanging = [];
  const specEnded = new Promise((resolve) => onTestFinished(() => resolve(null)));
  vi.mocked(stat).mockImplementation(async (path: string) => {
    if (path.startsWith(folder)) {
      hanging.push(path);
      await specEnded;
    }
    return statSync(path);
  });
  return hanging;
}

describe('following a transcript', () => {
  it('reads only what is added to a file of 500 MB', async () => {
    vi.mocked(readPart).mockClear();
    const { path, lines } = await tailed((file) => {
      writeFileSync(file, '{"old":true}\n');
      truncateSync(file, 500 * MB);
    });
    appendFileSync(path, '{"new":true}\n');
    await expect.poll(() => lines).toEqual([{ new: true }]);
    expect(
      vi.mocked(readPart).mock.settledResults.reduce((total, { value }) => total + (value?.bytes.length ?? 0), 0),
    ).toBe(13);
  });

  it('waits for the rest of a line that stops in the middle of a character', async () => {
    const { path, lines, tail } = await tailed();
    const line = Buffer.from('{"text":"é"}\n');
    appendFileSync(path, line.subarray(0, 10));
    await tail.read();
    expect(lines).toEqual([]);
    appendFileSync(path, line.subarray(10));
    await tail.read();
    expect(lines).toEqual([{ text: 'é' }]);
  });

  it('goes on after a line of 20 MB, and after one that is not JSON', async () => {
    const { path, lines } = await tailed();
    appendFileSync(path, `{"a":1}\n{"image":"${'x'.repeat(20 * MB)}"}\n{"cut\n{"b":2}\n`);
    await expect.poll(() => lines).toEqual([{ a: 1 }, undefined, { b: 2 }]);
  });

  it('finds a file that is created later', async () => {
    const { path, lines } = await tailed(() => {});
    writeFileSync(path, '{"first":true}\n');
    await expect.poll(() => lines).toEqual([{ first: true }]);
  });

  it('goes on after the file has been cut short', async () => {
    const { path, lines, tail } = await tailed((file) => writeFileSync(file, '{"old":true}\n'.repeat(9)));
    truncateSync(path, 0);
    await tail.read();
    appendFileSync(path, '{"new":true}\n');
    await tail.read();
    expect(lines).toEqual([{ new: true }]);
  });

  it('looks no more once its agent has been at rest for a while, and again when lines are expected', async () => {
    vi.useFakeTimers();
    const { path, lines, tail } = await tailed(undefined, () => false);
    await vi.advanceTimersByTimeAsync(40);
    await tail.read();
    vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000);
    await vi.advanceTimersToNextTimerAsync();
    await tail.read();
    expect(vi.getTimerCount()).toBe(0);
    vi.mocked(performance.now).mockRestore();
    vi.useRealTimers();
    appendFileSync(path, '{"late":true}\n');
    tail.expectLines();
    await expect.poll(() => lines).toEqual([{ late: true }]);
  });
});

describe.each(['claude', 'codex'] as const)('a transcript of %s', (kind) => {
  async function playTurn(agent, path: string) {
    for (const event of ['UserPromptSubmit', 'Stop']) {
      expect(await agent.hook({ hook_event_name: event, session_id: 'main', transcript_path: path })).toEqual({});
    }
    await expect.poll(() => agent.statuses).toEqual(['idle', 'working', 'finished']);
  }

  it.each([
    ['a FIFO', fifo],
    ['a device', () => '/dev/zero'],
    ['a folder', scratchFolder],
  ])('that is %s holds up no hook, and has no history', async (_, make) => {
    const path = make();
    await playTurn(await rig(kind), path);
    await expect(adapters[kind].cli.entries(launchSpec(), 'main', path)).rejects.toThrow('no record');
  });

  it('on a stalled mount takes one thread however many are named, and leaves other agents alone', async () => {
    const mount = scratchFolder();
    const hanging = stall(mount);
    const agent = await rig(kind);
    await playTurn(agent, join(mount, 'first'));
    for (let count = 0; count < 40; count++) {
      const hook_event_name = count % 2 ? 'SubagentStart' : 'PostToolUse';
      const agent_id = count % 2 ? `a${count}` : undefined;
      await agent.hook({ hook_event_name, agent_id, session_id: 'main', transcript_path: join(mount, `${count}`) });
    }
    expect(hanging).toHaveLength(1);
    const { path, lines } = await tailed();
    appendFileSync(path, '{"other":true}\n');
    await expect.poll(() => lines).toEqual([{ other: true }]);
  });
});

describe("Codex's rollout", () => {
  async function working() {
    const agent = await rig('codex');
    const path = join(scratchFolder(), 'rollout.jsonl');
    const on = (event: string) =>
      agent.hook({ hook_event_name: event, session_id: 'main', turn_id: 'one', transcript_path: path });
    const write = (payload: object) => appendFileSync(path, `${JSON.stringify({ type: 'event_msg', payload })}\n`);
    agent.driver.report('state=working');
    await on('UserPromptSubmit');
    return { ...agent, on, write };
  }

  it('is read before a Stop hook, which no later report overtakes', async () => {
    const { on, write, driver, statuses } = await working();
    write({ type: 'item_completed', item: { type: 'Plan', text: 'Do it' } });
    const stopped = on('Stop');
    driver.report('state=done');
    await stopped;
    expect(statuses).toEqual(['idle', 'working', 'needs-you']);
  });

  it('is read before an error report', async () => {
    const { write, driver, summary, statuses } = await working();
    write({ type: 'task_complete', turn_id: 'one', error: { message: 'Out of credit' } });
    driver.report('state=error');
    await expect.poll(() => statuses).toHaveLength(3);
    expect(summary().detail).toContain('Out of credit');
  });
});

it.each([
  ['NSQ_TRACE', 'claude'],
  ['OPENCODE_TUI_CONFIG', 'opencode'],
] as const)('refuses a FIFO as %s', async (variable, kind) => {
  const spec = launchSpec({ version: '1.9.0', env: { [variable]: fifo() } });
  await expect(adapters[kind].prepare(spec)).rejects.toThrow(new RegExp(`^${variable} .* not a regular file`));
});
