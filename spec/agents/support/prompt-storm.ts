import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { seeded } from '../../support/crashes';
import type { Exchange } from '../../support/model/server';
import type { Step } from '../../support/model/steps';
import { NAME, type Subject } from './subject';

const PROMPT = /Errand \d+ is yours\./g;
const LONGEST_TURN_MS = 1500;
const MOST_AT_ONCE = 3;
const START_PATIENCE_MS = 180_000;
const RECORD_LAG_MS = 500;
// A request that was sent before a kill may be read after it.
const KILL_TAKES_MS = 100;
// What each CLI puts between the prompts of its own queue, where it makes one message of them.
const JOINS_WITH = { codex: '\n', gemini: '\n\n' };

/** What the command said: exit 0, that the prompt is held, that the host went away, or any other refusal. */
type Verdict = 'acknowledged' | 'held' | 'unknown' | 'withdrawn';

interface Given {
  prompt: string;
  verdict: Verdict;
  /** The requests that its script takes. */
  steps: number;
}

function verdictOf({ code, stderr }: { code: number; stderr: string }): Verdict {
  if (code === 0) return 'acknowledged';
  if (stderr.includes('look before you send it again')) return 'unknown';
  return stderr.includes('is held in the queue') ? 'held' : 'withdrawn';
}

/** Gives one real CLI prompts while it is disturbed at random, and holds each against the model server's log. */
export class PromptStorm {
  /** Every move, for the one who has to explain a fault. */
  readonly diary: string[] = [];
  private readonly given: Given[] = [];
  private readonly disturbances: Record<string, number> = {};
  /** When each move that ends the CLI began and ended, as `performance.now()` tells it. */
  private readonly kills: { from: number; to: number }[] = [];
  /** The prompts that an interrupt may have cancelled. */
  private readonly interrupted: string[] = [];
  private readonly random: () => number;
  private serial = 0;

  constructor(
    private readonly agent: Subject,
    seed: number,
  ) {
    this.random = seeded(seed);
  }

  async blow(acknowledged: number) {
    const { NSQ_TRACE: trace } = process.env;
    await this.agent.launch(...(trace ? ['--env', `NSQ_TRACE=${trace}`] : []));
    await this.agent.converse();
    while (this.count('acknowledged') < acknowledged) {
      const atOnce = Math.min(1 + Math.floor(this.random() * MOST_AT_ONCE), acknowledged - this.count('acknowledged'));
      await Promise.all([...Array.from({ length: atOnce }, () => this.give()), this.disturb()]);
      await this.recover();
    }
    return this.judge(await this.settle());
  }

  private count(verdict: Verdict): number {
    return this.given.filter((each) => each.verdict === verdict).length;
  }

  private pick<T>(...choices: T[]): T {
    return choices[Math.floor(this.random() * choices.length)];
  }

  private note(text: string, atMs = Date.now()): void {
    this.diary.push(`${new Date(atMs).toISOString().slice(11, 23)} ${text}`);
  }

  private async nsq(...args: string[]) {
    this.note(`> ${args.join(' ')}`);
    const ran = await this.agent.box.try(args);
    this.note(`< ${args.join(' ')}: ${ran.code} ${ran.stderr.trim()} ${ran.stdout.replace(/\s+/g, ' ').trim()}`);
    return ran;
  }

  private async give(): Promise<void> {
    const { model, box } = this.agent;
    const lastsMs = this.random() * LONGEST_TURN_MS;
    const slowly: Step = { say: 'One word after another.', pauseMs: lastsMs / 4 };
    const late: Step = { say: 'At last.', after: { then: (go) => setTimeout(go, lastsMs) } as Promise<unknown> };
    const steps = this.pick<Step[]>(
      [{ say: 'At once.' }],
      [slowly],
      [late],
      [{ read: box.write('note', 'A') }, slowly],
    );
    const prompt = model.script(`Errand ${++this.serial} is yours.`, ...steps);
    // Claude Code puts an interrupted prompt back in its input box, and only --force gets past that.
    const flag = this.pick('--force', '--force', '--when-done');
    const verdict = verdictOf(await this.nsq('send', NAME, flag, prompt));
    this.given.push({ prompt, verdict, steps: steps.length });
  }

  private async disturb(): Promise<void> {
    const { box } = this.agent;
    const moves = {
      interrupt: async () => {
        if (!(await this.nsq('interrupt', NAME)).stdout.includes('Interrupted')) return;
        this.interrupted.push(...(await this.takenBack()));
      },
      restart: () => this.nsq('restart', NAME),
      down: () => this.nsq('down'),
      'kill -9 host': () => box.crash(),
      'kill -9 CLI': async () => {
        const { pid } = await box.agent(NAME);
        if (pid) process.kill(-pid, 'SIGKILL');
      },
    };
    const move = this.pick('interrupt', ...Object.keys(moves), ...Array(6).fill(null));
    // The moment of the move, not a wait for anything. Most fall early, when a prompt is on its way.
    await delay(this.random() ** 2 * LONGEST_TURN_MS);
    if (move === null) return;
    this.disturbances[move] = (this.disturbances[move] ?? 0) + 1;
    this.note(move);
    const from = performance.now();
    await moves[move]();
    if (move !== 'interrupt') this.kills.push({ from, to: performance.now() + KILL_TAKES_MS });
  }

  /** Some CLIs take the prompts of an interrupted turn out of the conversation, even before the model has been asked. */
  private async takenBack(): Promise<string[]> {
    const { box, cli } = this.agent;
    if (cli.kind === 'claude')
      return (await box.try(['history', NAME])).stdout.match(PROMPT)?.slice(-MOST_AT_ONCE) ?? [];
    if (!['gemini', 'qwen'].includes(cli.kind)) return [];
    const turns = JSON.parse(await box.nsq('turns', NAME, '--json'));
    return turns.findLast(({ outcome }) => outcome === 'interrupted')?.prompt?.match(PROMPT) ?? [];
  }

  private async recover(): Promise<void> {
    const { box } = this.agent;
    if (!box.host()) {
      await this.nsq('up');
      // A CLI that has lost its host can live on until the next host ends it.
      this.kills.at(-1).to = performance.now() + KILL_TAKES_MS;
    }
    // The host may not have seen yet that the CLI is dead.
    const isBack = async () => (await this.nsq('start', NAME)).code === 0 && (await box.agent(NAME)).heard;
    await expect.poll(isBack, { interval: 500, timeout: START_PATIENCE_MS }).toBe(true);
    if (this.random() < 0.5) await this.nsq('queue', NAME, '--release');
  }

  /** One more turn shows the model the whole conversation. Resolves to what is left in the queue. */
  private async settle(): Promise<string[]> {
    const { model, box } = this.agent;
    const patience = ['--timeout', '300'];
    expect((await this.nsq('wait', NAME, ...patience)).code).toBeLessThan(2);
    await box.nsq('send', NAME, '--force', model.script('That is all.', { say: 'Good night.' }));
    expect((await this.nsq('wait', NAME, ...patience)).code).toBeLessThan(2);
    await this.agent.modelHears('That is all.');
    return JSON.parse((await this.nsq('queue', NAME, '--json')).stdout).prompts;
  }

  /**
   * A CLI asks the model before it has written the prompt down. If it is killed in between, its conversation lacks the
   * prompt, and so nsq has kept it. Such a request is counted apart.
   */
  private diedWithCli({ prompt }: Given): Exchange[] {
    const { exchanges } = this.agent.model;
    // Qwen Code writes down a prompt that joins a turn only once the model has begun to answer.
    const lagMs = RECORD_LAG_MS + (this.agent.cli.kind === 'qwen' ? LONGEST_TURN_MS : 0);
    const forgotten: Exchange[] = [];
    for (const exchange of exchanges.filter(({ body }) => body.includes(prompt))) {
      const kill = this.kills.find(({ from, to }) => exchange.at > from - lagMs && exchange.at < to);
      const next = kill && exchanges.find(({ at }) => at > kill.to);
      // It is missing from the next request, or is new in it.
      const isForgotten = next && (!next.body.includes(prompt) || next.prompt === prompt);
      if (!isForgotten) break;
      forgotten.push(exchange);
    }
    return forgotten;
  }

  /** A prompt has come twice if a conversation has it twice, or if the model was set to work on it twice. */
  private arrivals(given: Given): number {
    const { prompt, steps } = given;
    const forgotten = this.diedWithCli(given);
    const exchanges = this.agent.model.exchanges.filter((exchange) => !forgotten.includes(exchange));
    const copies = Math.max(...exchanges.map(({ body }) => body.split(prompt).length - 1));
    const requests = exchanges.filter((exchange) => exchange.prompt === prompt).length;
    return requests > steps ? Math.max(2, copies) : copies;
  }

  private judge(queue: string[]) {
    for (const { at, body } of this.agent.model.exchanges) {
      this.note(`model: ${body.match(PROMPT)?.slice(-4).join(' ')}`, performance.timeOrigin + at);
    }
    this.diary.sort();
    const faults: string[] = [];
    const outcomes = {
      once: 0,
      queued: 0,
      lost: 0,
      twice: 0,
      'cancelled by an interrupt': 0,
      'asked again after a kill': 0,
    };
    for (const given of this.given) {
      const { prompt, verdict } = given;
      const [arrived, queued] = [this.arrivals(given), queue.filter((each) => each === prompt).length];
      const [least, most] = { acknowledged: [1, 1], held: [1, 1], unknown: [0, 1], withdrawn: [0, 0] }[verdict];
      const copies = arrived + queued;
      if (copies === 0 && least === 1 && this.interrupted.includes(prompt)) {
        if (verdict === 'acknowledged') outcomes['cancelled by an interrupt']++;
        continue;
      }
      if (copies < least || copies > most) faults.push(`${prompt} ${verdict}: arrived ${arrived}, queued ${queued}`);
      if (verdict !== 'acknowledged') continue;
      if (this.diedWithCli(given).length > 0) outcomes['asked again after a kill']++;
      if (copies === 1) outcomes[arrived === 1 ? 'once' : 'queued']++;
      else outcomes[copies === 0 ? 'lost' : 'twice']++;
    }
    const texts = new Set(this.agent.model.exchanges.flatMap(({ userTexts }) => userTexts));
    const joined = [...texts].filter((text) => text.match(PROMPT)?.length > 1);
    const separator = JOINS_WITH[this.agent.cli.kind];
    const isByCli = (text: string) => separator !== undefined && text === text.match(PROMPT).join(separator);
    faults.push(...joined.filter((text) => !isByCli(text)).map((text) => `joined: ${JSON.stringify(text)}`));
    const refused = this.given.length - this.count('acknowledged');
    const tally = { acknowledged: this.count('acknowledged'), ...outcomes, joined: joined.length, refused };
    return { faults, tally: { ...tally, ...this.disturbances } };
  }
}
