import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { AgentInfo } from '../../../lib/protocol/agent-info';
import type { Status } from '../../../lib/status/types';
import type { RealCli } from '../../support/clis';
import type { ModelServer } from '../../support/model/server';
import type { Step } from '../../support/model/steps';
import { realSandbox } from '../../support/real-sandbox';
import type { Sandbox } from '../../support/sandbox';
import { catchUp } from './recording';

export const NAME = 'agent';

/** Holds a step of the model back until it is opened. */
export function gate(): { after: Promise<void>; open: () => void } {
  let open;
  const after = new Promise<void>((resolve) => (open = resolve));
  return { after, open };
}

/** One real CLI in a pane of the built nsq, seen as a script would see it. */
export class Subject {
  private events: Awaited<ReturnType<Sandbox['events']>>;
  private serial = 0;
  private seen = 0;

  private constructor(
    readonly cli: RealCli,
    readonly box: Sandbox,
    readonly model: ModelServer,
  ) {}

  /** The caller closes its `box`. */
  static async create(cli: RealCli, settings?: object): Promise<Subject> {
    const { box, model } = await realSandbox([cli], settings);
    // Each runs until it is told to end, and leaves a mark. The second needs a permission of its own.
    for (const name of ['job', 'chore']) {
      box.script(name, `touch "$1.began"; while [ -e "$1.hold" ]; do sleep 0.05; done; touch "$1.ended"`);
    }
    box.env.EDITOR = box.script('editor', 'echo "From the editor" > "$1"');
    return new Subject(cli, box, model);
  }

  /** One that ends with the test. */
  static async forTest(cli: RealCli, settings?: object): Promise<Subject> {
    const subject = await Subject.create(cli, settings);
    onTestFinished(async ({ task }) => {
      if (task.result.state === 'fail') await subject.describeFailure();
      await subject.box.close();
    });
    return subject;
  }

  /** The arguments are those of `nsq run KIND`. */
  async launch(...args: string[]): Promise<void> {
    await this.box.run(this.cli.kind, '--name', NAME, ...args);
    await this.follow();
  }

  /** Takes up `nsq events`, from the status that it has now. */
  async follow(): Promise<void> {
    this.events = await this.box.events();
    this.seen = 1;
  }

  /** The agent as `nsq events` last had it. */
  get info(): AgentInfo {
    return this.events.all().findLast(({ agent }) => agent.name === NAME).agent;
  }

  /** Every status that it has had since the last call. */
  takeStatuses(): Status[] {
    const statuses = this.events.statuses(NAME).slice(this.seen);
    this.seen += statuses.length;
    return statuses;
  }

  /** Waits for the next change that brings it to this status. */
  async reaches(status: Status): Promise<AgentInfo> {
    await expect.poll(() => this.events.statuses(NAME).slice(this.seen).at(-1)).toBe(status);
    return this.info;
  }

  async has(fields: object): Promise<void> {
    await expect.poll(() => this.info).toMatchObject(fields);
  }

  /** Runs an nsq command on it. */
  nsq(command: string, ...args: string[]): Promise<string> {
    return this.box.nsq(command, NAME, ...args);
  }

  /** Runs one that has to be refused, and gives the reason. */
  async refusal(command: string, ...args: string[]): Promise<string> {
    const { code, stderr } = await this.box.try([command, NAME, ...args]);
    expect(code).toBe(1);
    return stderr;
  }

  shows(text: string | RegExp): Promise<void> {
    return this.box.untilPaneShows(NAME, text);
  }

  /** A prompt that has not been used, to which the model will do this. */
  script(...steps: Step[]): string {
    return this.model.script(`Do task ${++this.serial} now.`, ...steps);
  }

  async send(...steps: Step[]): Promise<string> {
    const prompt = this.script(...steps);
    if (this.info.status === 'idle' || this.info.status === 'finished') await catchUp();
    await this.nsq('send', prompt);
    return prompt;
  }

  /** A whole turn with no request in it. */
  async converse(say = 'Hello.'): Promise<string> {
    const prompt = await this.send({ say });
    await this.finishesWith(say);
    return prompt;
  }

  finishesWith(lastMessage: string): Promise<void> {
    return this.has({ status: 'finished', lastMessage });
  }

  async modelHears(prompt: string, times = 1): Promise<void> {
    await expect.poll(() => this.model.requestsFor(prompt).length).toBeGreaterThanOrEqual(times);
  }

  /** The model's latest request: the conversation so far. */
  get heardByModel(): string {
    return this.model.exchanges.at(-1).body;
  }

  /** The conversation has this prompt once, as a text of its own. */
  expectHeardAlone(prompt: string): void {
    const texts = this.model.exchanges.at(-1).userTexts.filter((text) => text.includes(prompt));
    expect(texts.map((text) => text.trim())).toEqual([prompt]);
  }

  made(file: string): boolean {
    return existsSync(join(this.box.project, file));
  }

  async describeFailure(): Promise<void> {
    const [screen, facts] = await Promise.all(['peek', 'explain'].map((command) => this.box.try([command, NAME])));
    console.error(`${screen.stdout.replace(/\n\s*\n/g, '\n')}\n${facts.stdout.split('\n').slice(-25).join('\n')}`);
  }
}
