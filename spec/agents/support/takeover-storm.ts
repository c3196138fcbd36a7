import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import type { RealCli } from '../../support/clis';
import { seeded } from '../../support/crashes';
import type { ModelServer } from '../../support/model/server';
import { otherBuild } from '../../support/other-build';
import { hostsAndKeepers, isRunning, parentOf } from '../../support/processes';
import { realSandbox } from '../../support/real-sandbox';
import { NSQ, type Sandbox } from '../../support/sandbox';

const LONGEST_CALM_MS = 1500;
const COUNT = 'i=0; while [ ! -e enough ]; do i=$((i+1)); echo $i; sleep 0.1; done; echo $i > counted; exit 7';
const CUT_OFF = /look before you send it again|another takes over/;

/** Keeps one real CLI at work: each turn asks to run a command, and then talks for a while. */
class Errands {
  private readonly given: { number: number; prompt: string; isAcknowledged: boolean }[] = [];
  answers = 0;
  holds = 0;

  constructor(
    private readonly name: string,
    private readonly box: Sandbox,
    private readonly model: ModelServer,
  ) {}

  async keepBusy(goesOn: () => boolean): Promise<void> {
    while (goesOn()) {
      await this.give();
      await this.give();
      await this.answerUntilDone();
    }
  }

  /** Each prompt that was acknowledged has had one whole turn, and any other at most one. Resolves to how many had. */
  async check(): Promise<number> {
    const { box, model, name } = this;
    const arrived = this.given.filter(
      ({ prompt, isAcknowledged }) => isAcknowledged || model.requestsFor(prompt).length > 0,
    );
    expect(arrived.filter(({ prompt }) => model.requestsFor(prompt).length !== 2)).toEqual([]);
    expect(box.read(join(box.root, `${name}.log`))).toBe(arrived.map(({ number }) => `${number}\n`).join(''));
    expect(await box.agent(name)).toMatchObject({ status: 'finished', queued: 0, turn: { number: arrived.length } });
    const turns = JSON.parse(await box.nsq('turns', name, '--json'));
    expect(turns.map(({ outcome }) => outcome)).toEqual(arrived.slice(-1000).map(() => 'finished'));
    return arrived.length;
  }

  private async give(): Promise<void> {
    const { box, name } = this;
    const number = this.given.length + 1;
    const steps = [{ run: `note ${name} ${number}` }, { say: `Errand ${number} is done now.`, pauseMs: 100 }];
    const prompt = this.model.script(`Errand ${number} is for ${name}.`, ...steps);
    const { code, stderr } = await box.try(['send', name, '--when-done', prompt]);
    if (code !== 0) expect(stderr).toMatch(CUT_OFF);
    this.given.push({ number, prompt, isAcknowledged: code === 0 });
  }

  private async answerUntilDone(): Promise<void> {
    const { box, name } = this;
    for (;;) {
      const waited = await box.try(['wait', name, '--timeout', '120']);
      const hasHadNone = this.given.every(({ isAcknowledged }) => !isAcknowledged);
      if (waited.code === 0 || (waited.code === 1 && hasHadNone)) return;
      // A kill between the note of a prompt and its typing. No host can tell that from a CLI that is slow to take it.
      if (waited.code === 1 && waited.stderr.includes('is held in its queue')) {
        if ((await box.try(['queue', name, '--release'])).code === 0) this.holds++;
        continue;
      }
      if (waited.code !== 3) {
        const views = await Promise.all(['explain', 'peek'].map((command) => box.nsq(command, name)));
        const state = [JSON.stringify(await box.agent(name)), box.read(box.paths().state), box.read(box.paths().log)];
        throw new Error([`wait ${name}: ${JSON.stringify(waited)}`, ...views, ...state].join('\n'));
      }
      if ((await box.try(['answer', name, 'yes'])).code === 0) this.answers++;
    }
  }
}

/** Kills and reloads the host at seeded moments, between two builds, while these CLIs work and a command counts. */
export async function takeoverStorm(clis: RealCli[], rounds: number, seed: number) {
  const { box, model } = await realSandbox(clis);
  onTestFinished(() => box.close());
  const random = seeded(seed);
  const builds = [NSQ, otherBuild(join(box.root, 'other'))];
  box.config('scrollback = 100000');
  box.script('note', `echo $2 >> '${box.root}'/$1.log`);
  for (const { kind, name } of clis) await box.run(kind, '--name', name);
  for (const { name } of clis) await box.until(name, { heard: true });
  await box.run('--name', 'count', '--', 'sh', '-c', COUNT);
  const pids = async () => (await box.agents()).map(({ pid }) => pid);
  const before = await pids();
  const waiters = before.map(parentOf);
  const descriptors = () => readdirSync(`/proc/${box.keeper().pid}/fd`).length;
  const firstDescriptors = descriptors();

  const tally = { kills: 0, reloads: 0, turns: 0, answers: 0, 'prompts held': 0, lines: 0, 'lines missing': 0 };
  let isOver = false;
  const disturb = async () => {
    for (let round = 0, killsInRow = 0; round < rounds && !isOver; round++) {
      // The moment of the move, not a wait for anything.
      await delay(random() * LONGEST_CALM_MS);
      // A third crash in a minute would end the session, and a reload begins that count anew.
      if (killsInRow < 2 && random() < 0.7) {
        await box.killHost();
        tally.kills++;
        killsInRow++;
      } else {
        expect(await box.try(['reload'], { build: builds[++tally.reloads % 2] })).toMatchObject({ code: 0 });
        killsInRow = 0;
      }
      expect(await pids(), `after round ${round}`).toEqual(before);
    }
  };
  const errands = clis.map(({ name }) => new Errands(name, box, model));
  const work = [disturb(), ...errands.map((each) => each.keepBusy(() => !isOver))];
  await Promise.all(work.map((each) => each.finally(() => (isOver = true))));

  for (const each of errands) {
    tally.turns += await each.check();
    tally.answers += each.answers;
    tally['prompts held'] += each.holds;
  }
  expect(tally['prompts held']).toBeLessThanOrEqual(Math.ceil(tally.kills / 50));
  expect(descriptors()).toBe(firstDescriptors);
  box.write('enough', '');
  await box.until('count', { status: 'exited', exitCode: 7 });
  const lines = (await box.nsq('peek', 'count', '-n', '100000')).split('\n').map(Number);
  expect(lines.filter((line, index) => !(line > (lines[index - 1] ?? 0)))).toEqual([]);
  tally.lines = Number(box.read('counted'));
  tally['lines missing'] = tally.lines - lines.length;
  // A kill can fall between a read and its record.
  expect(tally['lines missing']).toBeLessThanOrEqual(Math.floor(tally.kills / 10));
  const logged = box.read(box.paths().log).split('\n');
  expect(logged.filter((line) => line !== '' && !line.endsWith('The agents kept running.'))).toEqual([]);
  await box.nsq('down');
  expect([[...before, ...waiters].filter(isRunning), hostsAndKeepers(box.env.NSQ_HOME)]).toEqual([[], []]);
  return tally;
}
