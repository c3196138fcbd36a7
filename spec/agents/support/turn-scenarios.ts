import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { catchUp } from './recording';
import type { Scenario } from './scenario';
import { gate, NAME, type Subject } from './subject';

const NO_RETRIES = 'its retries are switched off, and an interrupt during one is that before the first token';
const NO_BACKGROUND = 'it does not count a shell in the background as work';

function failure(name: string, status: number, words: RegExp): Scenario {
  return {
    name,
    statuses: 'working failed',
    async play(agent) {
      await agent.send({ fail: status });
      await agent.reaches('failed');
      await agent.has({ detail: expect.stringMatching(words) });
      expect(await agent.box.try(['wait', NAME])).toMatchObject({ code: 1 });
    },
  };
}

async function interrupt(agent: Subject): Promise<void> {
  await agent.nsq('interrupt');
  await agent.reaches('idle');
}

export const turnScenarios: Scenario[] = [
  {
    name: 'a plain turn',
    core: true,
    statuses: 'working finished',
    async play(agent) {
      const text = `-x "two" 'lines' $(here)\nand a last word @package`;
      agent.model.script('and a last word', { say: 'The answer is 42.' });
      await agent.box.nsq('send', NAME, '--', text);
      expect(await agent.nsq('wait')).toContain('finished');
      expect(await agent.nsq('last')).toBe('The answer is 42.');
      expect(agent.heardByModel).toContain(JSON.stringify(text).slice(1, -1));
      await agent.has({ conversation: expect.any(String), notice: null, heard: true });
    },
  },
  {
    name: 'an interrupt while the answer streams',
    core: true,
    statuses: 'working idle',
    async play(agent) {
      await agent.send({ say: 'On and on it goes.\n\n', endless: true });
      await agent.shows('On and on it goes.');
      await interrupt(agent);
    },
  },
  failure('an API error', 400, /Scripted error 400/),
  {
    name: 'an interrupt before the first token',
    statuses: 'working idle',
    async play(agent) {
      await agent.modelHears(await agent.send({ say: 'Too late.', after: gate().after }));
      await interrupt(agent);
      if (agent.cli.kind !== 'claude') return;
      // It puts the prompt back in its input box.
      expect(await agent.refusal('send', 'Something else')).toContain('draft');
      await agent.nsq('keys', 'C-u');
    },
  },
  { ...failure('a rate limit', 429, /429/), impossible: { opencode2: 'it goes on retrying for minutes' } },
  {
    name: 'an interrupt between two attempts',
    statuses: 'working idle',
    impossible: { claude: NO_RETRIES, codex: NO_RETRIES, copilot: 'it gives up at once when it is told to wait long' },
    async play(agent) {
      await agent.send({ fail: 429, retryAfterMs: 600_000 });
      // Qwen Code shows nothing of it, but writes it down.
      if (agent.cli.kind === 'qwen') await agent.has({ detail: expect.stringMatching(/^retrying/) });
      else await agent.shows(/retrying/i);
      await interrupt(agent);
    },
  },
  {
    name: 'an interrupt while a tool runs',
    core: true,
    statuses: 'working needs-you working idle',
    async play(agent) {
      const hold = agent.box.write('cut.hold', '');
      await agent.send({ run: 'job cut' });
      await agent.reaches('needs-you');
      await agent.nsq('answer', 'yes');
      await expect.poll(() => agent.made('cut.began')).toBe(true);
      await interrupt(agent);
      rmSync(hold);
    },
  },
  {
    name: 'a prompt sent during a turn',
    core: true,
    statuses: 'working finished',
    async play(agent) {
      const { after, open } = gate();
      await agent.modelHears(await agent.send({ say: 'The first is done.', after }));
      await agent.shows(await agent.send({ say: 'The second is done.' }));
      open();
      await agent.finishesWith('The second is done.');
    },
  },
  {
    name: 'a prompt that waits for the end of the turn',
    core: true,
    statuses: 'working finished working finished',
    async play(agent) {
      const { after, open } = gate();
      await agent.modelHears(await agent.send({ say: 'This comes first.', after }));
      await agent.nsq('send', '--when-done', agent.script({ say: 'This comes after.' }));
      await agent.has({ queued: 1 });
      open();
      await agent.nsq('wait');
      expect(await agent.nsq('last')).toBe('This comes after.');
    },
  },
  {
    name: 'a draft in the input box',
    core: true,
    statuses: 'working finished',
    async play(agent) {
      await agent.nsq('keys', 'half');
      // Gemini CLI reads keys that come together in the vim mode of the first.
      if (agent.cli.kind === 'gemini') await expect.poll(() => agent.nsq('peek')).not.toContain('[NORMAL]');
      await agent.nsq('keys', 'S-Enter', 'typed', 'Left');
      await agent.shows('typed');
      expect(await agent.refusal('send', 'Anything')).toContain('draft');
      const prompt = agent.script({ say: 'Only the prompt came.' });
      await agent.nsq('send', '--force', prompt);
      await agent.finishesWith('Only the prompt came.');
      agent.expectHeardAlone(prompt);
    },
  },
  {
    name: 'a subagent that needs a permission',
    statuses: 'working needs-you working finished',
    async play(agent) {
      const { after, open } = gate();
      const task = agent.script({ run: 'job delegated', after }, { say: 'The subagent is done.' });
      const prompt = await agent.send({ delegate: task });
      await agent.modelHears(task);
      // Claude Code and Codex end their own turn while the subagent goes on.
      if (['claude', 'codex'].includes(agent.cli.kind)) await agent.modelHears(prompt, 2);
      open();
      expect((await agent.reaches('needs-you')).detail).toContain('job delegated');
      await agent.nsq('answer', 'yes');
      await agent.reaches('finished');
      expect(agent.model.requestsFor(task)).toHaveLength(2);
      expect(agent.made('delegated.ended')).toBe(true);
    },
  },
  {
    name: 'a subagent that dies of an API error',
    statuses: 'working finished',
    // Codex tells of this in the subagent's own rollout, which is not traced.
    unrecorded: true,
    async play(agent) {
      const { after, open } = gate();
      const task = agent.script({ fail: 400, after });
      const prompt = await agent.send({ delegate: task });
      await agent.modelHears(task);
      if (['claude', 'codex'].includes(agent.cli.kind)) await agent.modelHears(prompt, 2);
      open();
    },
  },
  {
    name: 'a server left running in the background',
    statuses: 'working needs-you working finished working idle working finished',
    impossible: { codex: NO_BACKGROUND, opencode1: NO_BACKGROUND, opencode2: NO_BACKGROUND, gemini: NO_BACKGROUND },
    async play(agent) {
      const hold = agent.box.write('server.hold', '');
      await agent.send({ run: 'job server', background: true }, { say: 'It is up.' });
      await agent.reaches('needs-you');
      await agent.nsq('answer', 'yes');
      await agent.finishesWith('It is up.');
      await agent.send({ say: 'Beside the server.\n\n', endless: true }, { say: 'It has ended.' });
      await agent.shows('Beside the server.');
      await interrupt(agent);
      await catchUp();
      rmSync(hold);
      await agent.finishesWith('It has ended.');
    },
  },
  {
    name: 'a nested run of the same CLI',
    statuses: 'working needs-you working finished',
    async play(agent) {
      const { conversation } = agent.info;
      const task = agent.script({ say: 'From the nested run.' });
      const words = {
        claude: 'claude -p',
        codex: 'codex exec',
        gemini: 'gemini -p',
        copilot: 'copilot-again -p',
        opencode1: 'opencode run',
        opencode2: 'opencode run --standalone',
        qwen: 'qwen',
      };
      await agent.send({ run: `${words[agent.cli.name]} '${task}' </dev/null` }, { say: 'Back outside.' });
      await agent.reaches('needs-you');
      await agent.nsq('answer', 'yes');
      await agent.finishesWith('Back outside.');
      expect(agent.heardByModel).toContain('From the nested run.');
      expect(agent.info.conversation).toBe(conversation);
    },
  },
];
