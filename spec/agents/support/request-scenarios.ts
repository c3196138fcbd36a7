import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Step } from '../../support/model/steps';
import { pressInDialog, type Scenario } from './scenario';
import { gate, type Subject } from './subject';

const GOES_ON = 'working needs-you working finished';
const STOPS = 'working needs-you idle';
const NO_PLANS = { opencode2: 'its plan agent has no approval dialog' };

async function askPermission(agent: Subject, command: string, ...later: Step[]): Promise<void> {
  await agent.send({ run: command }, ...later);
  const { detail, requests } = await agent.reaches('needs-you');
  expect(detail).toMatch(new RegExp(`^\\w+ wants to run: ${command}$`));
  expect(requests).toMatchObject([{ kind: 'permission', body: command, answerable: true }]);
}

async function askQuestion(agent: Subject): Promise<void> {
  await agent.send({ ask: 'Which colour?', options: ['Red', 'Blue'] });
  expect(await agent.reaches('needs-you')).toMatchObject({
    detail: 'Which colour?',
    requests: [{ kind: 'question', questions: [{ options: ['Red', 'Blue'] }] }],
  });
}

async function proposePlan(agent: Subject): Promise<void> {
  await agent.send({ plan: '# Paint the shed\n\n1. Buy paint.' });
  const { detail, requests } = await agent.reaches('needs-you');
  expect(requests).toMatchObject([{ kind: 'plan' }]);
  expect(detail).toContain(agent.cli.kind === 'opencode' ? 'build agent' : 'Paint the shed');
}

async function lastLogLine(agent: Subject): Promise<object> {
  return JSON.parse(await agent.nsq('log', '--json')).at(-1);
}

export const permissionScenarios: Scenario[] = [
  {
    name: 'a permission granted from outside',
    core: true,
    statuses: GOES_ON,
    async play(agent) {
      await askPermission(agent, 'job granted');
      const [{ id }] = agent.info.requests;
      expect(await agent.refusal('send', 'Not an answer')).toContain('needs you');
      expect(agent.made('granted.began')).toBe(false);
      expect(await agent.nsq('answer', 'yes')).toContain('job granted');
      await agent.reaches('finished');
      expect(agent.made('granted.ended')).toBe(true);
      expect(await agent.refusal('answer', 'yes', '--request', id)).toContain('nothing was sent');
      expect(await lastLogLine(agent)).toMatchObject({ outcome: 'granted', by: 'nsq answer' });
    },
  },
  {
    name: 'a permission refused from outside',
    core: true,
    statuses: STOPS,
    async play(agent) {
      // The same command again, since a yes grants it only once.
      rmSync(join(agent.box.project, 'granted.began'), { force: true });
      await askPermission(agent, 'job granted');
      await agent.nsq('answer', 'no');
      await agent.reaches('idle');
      expect(agent.made('granted.began')).toBe(false);
      expect(await lastLogLine(agent)).toMatchObject({ outcome: 'refused', by: 'nsq answer' });
    },
  },
  {
    name: 'a permission granted in the pane, for a tool that runs on',
    core: true,
    statuses: GOES_ON,
    async play(agent) {
      const hold = agent.box.write('long.hold', '');
      await askPermission(agent, 'job long');
      await agent.shows(/proceed|[Aa]llow once|Do you want to run/);
      await agent.nsq('keys', ...(agent.cli.kind === 'opencode' ? ['Right', 'Left'] : ['Down', 'Up']));
      await pressInDialog(agent, 'Enter');
      await expect.poll(() => agent.made('long.began')).toBe(true);
      await agent.reaches('working');
      await expect.poll(() => lastLogLine(agent)).toMatchObject({ outcome: 'granted', by: 'pane' });
      rmSync(hold);
      await agent.reaches('finished');
    },
  },
  {
    name: 'a permission refused in the pane',
    statuses: STOPS,
    async play(agent) {
      await askPermission(agent, 'job escaped');
      await agent.shows(/proceed|[Aa]llow once|Do you want to run/);
      await pressInDialog(agent, 'Escape');
      await agent.reaches('idle');
      expect(agent.made('escaped.began')).toBe(false);
    },
  },
  {
    name: 'a permission refused with a reason',
    statuses: GOES_ON,
    async play(agent) {
      const { after, open } = gate();
      await askPermission(agent, 'job unwanted', { say: 'Done.', after });
      await agent.nsq('answer', 'no', '--text', 'Use the other tool.');
      await agent.has({ requests: [] }).finally(open);
      await agent.reaches('finished');
      expect(agent.heardByModel).toContain('Use the other tool.');
      expect(agent.made('unwanted.began')).toBe(false);
    },
  },
  {
    name: 'an interrupt while a permission is open',
    core: true,
    statuses: STOPS,
    async play(agent) {
      await askPermission(agent, 'job interrupted');
      await agent.nsq('interrupt');
      await agent.reaches('idle');
      expect(agent.made('interrupted.began')).toBe(false);
    },
  },
  {
    name: 'a permission granted for always',
    statuses: GOES_ON,
    async play(agent) {
      await agent.send({ run: 'chore daily' }, { run: 'chore daily' }, { say: 'Twice, and asked once.' });
      await agent.reaches('needs-you');
      expect(await agent.nsq('answer', 'always')).toMatch(/allow .*(chore|start like this one)/);
      await agent.finishesWith('Twice, and asked once.');
    },
  },
  {
    name: 'an edit',
    core: true,
    statuses: GOES_ON,
    async play(agent) {
      await agent.send({ write: join(agent.box.project, 'note.txt'), content: 'A new line\n' });
      const { detail, requests } = await agent.reaches('needs-you');
      expect(detail).toContain('note.txt');
      expect(requests).toMatchObject([{ format: 'diff', body: expect.stringMatching(/^\+A new line$/m) }]);
      await agent.nsq('answer', 'yes');
      await agent.reaches('finished');
      expect(agent.box.read('note.txt')).toBe('A new line\n');
    },
  },
  {
    name: 'dangerous mode with a deadline',
    core: true,
    statuses: 'working needs-you working finished working needs-you idle',
    async play(agent) {
      const steps = ['job open', 'job unasked', 'forbidden'].map((run) => ({ run }));
      await agent.send(...steps, { say: 'Nobody was asked.' });
      await agent.reaches('needs-you');
      await agent.nsq('set', '--dangerous', 'on', '--for', '30m');
      await agent.finishesWith('Nobody was asked.');
      expect(agent.info).toMatchObject({ dangerous: true, restartNeeded: false });
      expect(['open.ended', 'unasked.ended', 'forbidden.ran'].map((file) => agent.made(file))).toEqual([
        true,
        true,
        false,
      ]);
      const granted = ['open', 'unasked'].map((job) => ({ text: expect.stringContaining(job), by: 'dangerous mode' }));
      expect(JSON.parse(await agent.nsq('log', '--json')).slice(-2)).toMatchObject(granted);

      await agent.nsq('set', '--dangerous', 'on', '--for', '1s');
      await agent.has({ dangerous: false });
      await askPermission(agent, 'job overdue');
      await agent.nsq('answer', 'no');
      await agent.reaches('idle');
    },
  },
];

/** Codex asks questions only in its plan mode, so they all run in that. The last one leaves it. */
export const planModeScenarios: Scenario[] = [
  {
    name: 'a question answered with an option, which dangerous mode leaves alone',
    core: true,
    statuses: GOES_ON,
    async play(agent) {
      if (agent.cli.name === 'opencode1') await agent.nsq('keys', 'Tab');
      else if (agent.cli.name !== 'opencode2') await agent.nsq('send', '/plan');
      if (agent.cli.name !== 'opencode2') await agent.shows(/plan mode|Plan ·/i);
      await agent.nsq('set', '--dangerous', 'on', '--for', '30m');
      await askQuestion(agent);
      await agent.nsq('set', '--dangerous', 'off');
      await agent.nsq('answer', '--option', '2');
      await agent.reaches('finished');
      expect(agent.heardByModel).toMatch(/(=|\[|"0\\":)\\"Blue\\"|(responded|\*\*): Blue/);
    },
  },
  {
    name: 'a question answered in free text',
    statuses: GOES_ON,
    async play(agent) {
      await askQuestion(agent);
      await agent.nsq('answer', '--text', '1 shade of green');
      await agent.reaches('finished');
      expect(agent.heardByModel).toContain('1 shade of green');
    },
  },
  {
    name: 'two questions at once',
    statuses: GOES_ON,
    async play(agent) {
      // Codex has no question that takes several options.
      const multiple = agent.cli.kind !== 'codex';
      await agent.send({
        ask: 'Which size?',
        options: ['Petite', 'Jumbo'],
        andThen: { ask: 'Which pets?', options: ['Cat', 'Dog', 'Eel'], multiple },
      });
      await agent.reaches('needs-you');
      await agent.nsq('answer', '--option', '2', '--option', multiple ? '1,3' : '3');
      await agent.reaches('finished');
      const result = agent.heardByModel.slice(agent.heardByModel.lastIndexOf('Go with Eel') + 'Go with Eel'.length);
      expect(result.match(/\b(Petite|Jumbo|Cat|Dog|Eel)\b/g).sort()).toEqual([
        ...(multiple ? ['Cat'] : []),
        'Eel',
        'Jumbo',
      ]);
    },
  },
  {
    name: 'a question dismissed',
    statuses: STOPS,
    // It tells the model, which goes on.
    except: { copilot: GOES_ON },
    async play(agent) {
      await askQuestion(agent);
      await agent.nsq('answer', 'no');
    },
  },
  {
    name: 'a plan rejected',
    statuses: STOPS,
    impossible: NO_PLANS,
    async play(agent) {
      await proposePlan(agent);
      await agent.nsq('answer', 'no');
      await agent.reaches('idle');
    },
  },
  {
    name: 'a plan approved, after which an edit still needs permission',
    statuses: 'working needs-you working finished working needs-you idle',
    impossible: NO_PLANS,
    async play(agent) {
      await proposePlan(agent);
      expect(await agent.nsq('answer', 'yes')).toMatch(/plan mode|build agent/);
      await agent.reaches('finished');
      await agent.send({ write: join(agent.box.project, 'shed.txt'), content: 'Painted\n' });
      expect((await agent.reaches('needs-you')).detail).toContain('shed.txt');
      await agent.nsq('answer', 'no');
      await agent.reaches('idle');
    },
  },
];
