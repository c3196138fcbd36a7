import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { expect } from 'vitest';
import { BLOCKED, SENDS_BACK, SUBMIT_KEYS } from './customised-home';
import type { Scenario } from './scenario';
import { gate, NAME } from './subject';

const NO_VIM = 'it has no vim mode';
const NO_STOP_HOOK = 'it has no hook that can send a turn back';

export const promptScenarios: Scenario[] = [
  {
    name: 'eight prompts sent at once',
    statuses: 'working finished',
    unrecorded: true,
    async play(agent) {
      const { after, open } = gate();
      const prompts = Array.from({ length: 8 }, () => agent.script({ say: 'One of eight.', after }));
      await Promise.all(prompts.map((prompt) => agent.nsq('send', prompt)));
      open();
      await agent.nsq('wait');
      // Gemini CLI makes one message of those that have waited in its queue.
      if (agent.cli.kind === 'gemini')
        expect(prompts.map((prompt) => agent.heardByModel.split(prompt).length - 1)).toEqual(prompts.map(() => 1));
      else for (const prompt of prompts) agent.expectHeardAlone(prompt);
    },
  },
  {
    name: 'an interrupt before the first token of prompts that were sent during a turn',
    statuses: 'working idle working finished',
    unrecorded: true,
    async play(agent) {
      const { after, open } = gate();
      await agent.modelHears(await agent.send({ say: 'The first is done.', after }));
      await agent.send({ say: 'Too late.', after: gate().after });
      const last = await agent.send({ say: 'Too late.', after: gate().after }).finally(open);
      await expect.poll(() => agent.heardByModel).toContain(last);
      await agent.nsq('send', '--when-done', 'This stays.');
      await agent.nsq('interrupt');
      await agent.has({ status: 'idle', queued: 1, queueHeld: true });
      await agent.nsq('queue', '--clear');
      const prompt = agent.script({ say: 'It came alone.' });
      await agent.nsq('send', '--force', prompt);
      await agent.finishesWith('It came alone.');
      agent.expectHeardAlone(prompt);
    },
  },
  {
    name: 'an interrupt with two prompts in its own queue',
    statuses: 'working finished working finished',
    // The others go straight on to them.
    except: { opencode1: 'working idle working finished' },
    impossible: { qwen: 'an interrupt empties its queue, and nsq then holds those prompts' },
    unrecorded: true,
    async play(agent) {
      const first = await agent.send({ say: 'Too late.', after: gate().after });
      await agent.modelHears(first);
      const waiting = [await agent.send({ say: 'One of two.' }), await agent.send({ say: 'One of two.' })];
      await agent.nsq('send', '--when-done', 'This stays.');
      await agent.nsq('interrupt');
      await agent.box.try(['wait', NAME]);
      expect(JSON.parse(await agent.nsq('queue', '--json'))).toMatchObject({ prompts: ['This stays.'], held: true });
      await agent.nsq('queue', '--clear');
      await agent.converse('Both have come.');
      expect(waiting.map((prompt) => agent.heardByModel.split(prompt).length - 1)).toEqual([1, 1]);
      const turns = JSON.parse(await agent.nsq('turns', '--json'));
      expect(turns.find(({ prompt }) => prompt === first).outcome).toBe('interrupted');
    },
  },
  {
    name: 'a draft written in an editor',
    statuses: 'working finished',
    unrecorded: true,
    async play(agent) {
      await agent.nsq('keys', ...({ opencode: ['C-x', 'e'], qwen: ['C-x'] }[agent.cli.kind] ?? ['C-g']));
      await agent.shows('From the editor');
      expect(await agent.refusal('send', 'Anything')).toContain('draft');
      const prompt = agent.script({ say: 'Nothing came with it.' });
      await agent.nsq('send', '--force', prompt);
      await agent.finishesWith('Nothing came with it.');
      agent.expectHeardAlone(prompt);
    },
  },
  {
    name: 'a prompt after its pane has lost the focus',
    statuses: 'working finished working finished',
    core: true,
    unrecorded: true,
    async play(agent) {
      await agent.converse('Watch this.');
      const terminal = agent.box.open();
      await terminal.until('Watch this.');
      await terminal.close();
      await agent.converse('Unwatched.');
    },
  },
  {
    name: 'Ctrl+Z',
    statuses: 'working finished',
    unrecorded: true,
    async play(agent) {
      await agent.nsq('keys', 'C-z');
      if (agent.cli.kind === 'gemini') {
        // There it is an undo, which brings the last prompt back.
        expect(await agent.refusal('send', 'Anything')).toContain('draft');
        await agent.nsq('keys', 'C-u');
      }
      agent.expectHeardAlone(await agent.converse('Still here.'));
    },
  },
  {
    name: 'a report of the end from another program in its pane',
    statuses: 'working finished working finished',
    unrecorded: true,
    async play(agent) {
      const first = await agent.send({ say: 'The work goes on and on, up to here.', pauseMs: 500 });
      const second = agent.script({ say: 'This waited.' });
      await agent.modelHears(first);
      await agent.nsq('send', '--when-done', second);
      const terminal = execFileSync('ps', ['-o', 'tty=', '-p', String(agent.info.pid)], { encoding: 'utf8' });
      for (const state of ['idle', 'error', 'done'])
        appendFileSync(`/dev/${terminal.trim()}`, `\x1b]7501;state=${state}\x1b\\`);
      await agent.has({ queued: 0 });
      expect(await agent.nsq('peek')).toContain('up to here.');
      await agent.finishesWith('This waited.');
    },
  },
];

/** These need the settings of `customise`. */
export const customScenarios: Scenario[] = [
  {
    name: "Enter makes a new line, and the user's own key submits",
    statuses: 'working finished',
    impossible: { copilot: 'its keys cannot be rebound', qwen: 'its keys cannot be rebound' },
    async play(agent) {
      agent.model.script('lower', { say: 'Both lines came.' });
      await agent.nsq('keys', 'upper');
      await agent.shows('upper');
      await agent.nsq('keys', 'Enter');
      expect(await agent.refusal('send', 'Anything')).toContain('draft');
      await agent.nsq('keys', 'lower');
      await agent.shows('lower');
      await agent.nsq('keys', SUBMIT_KEYS[agent.cli.kind]);
      await agent.finishesWith('Both lines came.');
      expect(agent.heardByModel).toContain('upper\\nlower');
    },
  },
  {
    name: "vim's normal mode, and back",
    statuses: 'working finished working finished',
    impossible: { opencode1: NO_VIM, opencode2: NO_VIM },
    async play(agent) {
      // Qwen Code starts in normal mode, where its empty box says how to reach "INSERT mode".
      if (agent.cli.kind === 'qwen') await agent.nsq('keys', 'i');
      const inserts = expect.stringMatching(/INSERT(?! mode)/);
      for (const goesBack of [true, false]) {
        await expect.poll(() => agent.nsq('peek')).toEqual(inserts);
        await agent.nsq('keys', 'Escape');
        await expect.poll(() => agent.nsq('peek')).not.toEqual(inserts);
        if (goesBack) await agent.nsq('keys', 'i');
        agent.expectHeardAlone(await agent.converse(`Back in insert mode: ${goesBack}.`));
      }
    },
  },
  {
    name: 'a prompt that a hook blocks, sent and queued',
    statuses: 'working failed working finished working failed working finished',
    except: { opencode1: 'working finished working finished', opencode2: 'working finished working finished' },
    async play(agent) {
      const blocked = `Here is my ${BLOCKED.word}.`;
      // OpenCode shows the error of a plugin for a moment, and tells nobody.
      const reason = agent.cli.kind === 'opencode' ? /held/ : BLOCKED.reason;
      for (const queues of [false, true]) {
        if (queues) await agent.nsq('send', '--when-done', blocked);
        else expect(await agent.refusal('send', blocked)).toMatch(reason);
        expect(await agent.refusal('wait')).toMatch(reason);
        if (queues)
          expect(JSON.parse(await agent.nsq('queue', '--json'))).toMatchObject({ prompts: [blocked], held: true });
        await agent.nsq('queue', '--clear');
        agent.expectHeardAlone(await agent.converse(`Past the hook: ${queues}.`));
        expect(agent.heardByModel).not.toContain(blocked);
      }
    },
  },
  {
    name: 'a slow hook that sends the turn back',
    statuses: 'working finished',
    impossible: { opencode1: NO_STOP_HOOK, opencode2: NO_STOP_HOOK },
    async play(agent) {
      agent.box.write(SENDS_BACK, '');
      await agent.send({ say: 'Done, I think.' }, { say: 'Really done.' });
      await agent.box.nsq('wait', NAME);
      expect(await agent.nsq('last')).toBe('Really done.');
    },
  },
];
