import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Scenario } from './scenario';

export const lifeScenarios: Scenario[] = [
  {
    name: 'a new conversation from inside the CLI',
    core: true,
    statuses: 'working finished working finished',
    async play(agent) {
      const earlier = await agent.converse('Before the break.');
      const { conversation } = agent.info;
      const exchange = new RegExp(`^> .*job granted[^]*^## You\n\n${earlier}\n\n## \\w+\n\nBefore the break\\.$`, 'm');
      await expect.poll(() => agent.nsq('history')).toMatch(exchange);
      await agent.nsq('send', agent.cli.kind === 'opencode' ? '/new' : '/clear');
      await expect.poll(() => agent.nsq('peek')).not.toContain('Before the break.');
      await agent.converse('After the break.');
      expect(agent.heardByModel).not.toContain(earlier);
      expect(agent.info.conversation).not.toBe(conversation);
    },
  },
  {
    name: 'a crash, and a start that resumes',
    core: true,
    statuses: 'working exited idle working finished',
    unrecorded: true,
    async play(agent) {
      const { conversation, pid } = agent.info;
      await agent.modelHears(await agent.send({ say: 'Cut short. ', endless: true }));
      await agent.reaches('working');
      process.kill(pid, 'SIGKILL');
      expect((await agent.reaches('exited')).exitCode).toBe(137);
      await agent.nsq('start');
      await agent.converse('Resumed.');
      expect(agent.heardByModel).toContain('After the break.');
      expect(agent.info.conversation).toBe(conversation);
    },
  },
  {
    name: 'dangerous mode on, and off again',
    statuses: 'idle working finished idle working needs-you idle',
    unrecorded: true,
    async play(agent) {
      const live = ['claude', 'qwen'].includes(agent.cli.kind);
      for (const dangerous of [true, false]) {
        const said = await agent.nsq('set', '--dangerous', dangerous ? 'on' : 'off');
        expect(said.includes('restart')).toBe(!live);
        await agent.has({ dangerous: live ? dangerous : !dangerous, restartNeeded: !live });
        await agent.nsq('restart');
        await agent.has({ dangerous, restartNeeded: false });
        await agent.send({ write: join(agent.box.project, `${dangerous}.txt`), content: 'Written\n' });
        await agent.reaches(dangerous ? 'finished' : 'needs-you');
        expect(agent.made(`${dangerous}.txt`)).toBe(dangerous);
      }
      await agent.nsq('answer', 'no');
      await agent.reaches('idle');
    },
  },
  {
    name: 'a resume of a conversation that the CLI has lost',
    statuses: 'stopped idle working finished',
    unrecorded: true,
    async play(agent) {
      await agent.nsq('stop');
      const { home } = agent.box;
      const records =
        /^\.(claude|qwen)\/projects$|^\.codex\/(sessions|.*\.sqlite.*)$|^\.gemini\/tmp$|^\.local\/share\/opencode$|^\.copilot\/session-/;
      for (const name of readdirSync(home, { recursive: true })) {
        if (records.test(String(name))) rmSync(join(home, String(name)), { recursive: true, force: true });
      }
      await agent.nsq('start');
      await expect.poll(() => `${agent.info.detail} ${agent.info.notice}`).toMatch(/conversation was lost/i);
      await agent.converse('Starting over.');
      expect(agent.heardByModel).not.toContain('After the break.');
    },
  },
];
