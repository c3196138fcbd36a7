import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { stateOf } from '../../git/support/folder-state';
import { CLIS, type RealCli } from '../../support/clis';
import type { Step } from '../../support/model/steps';
import { realSandbox } from '../../support/real-sandbox';
import { makeRepository } from '../../support/repository';
import { EACH_CLI, SAMPLED_CLIS } from '../support/extent';
import { NAME, Subject } from '../support/subject';

/** It asks for nothing, so each edit follows its prompt as fast as the CLI can go. */
async function unasking(cli: RealCli, how: 'run' | 'shell'): Promise<Subject> {
  const agent = await Subject.forTest(cli);
  const { box } = agent;
  box.config('[checkpoints]\nwait = 2\n');
  box.write('old.txt', 'old\r\n');
  if (how === 'run') await agent.launch();
  else {
    await box.shell(NAME);
    await agent.follow();
    await agent.nsq('send', cli.kind);
    await agent.has({ cli: cli.kind });
  }
  await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
  return agent;
}

const turnsOf = async (agent: Subject) => JSON.parse(await agent.nsq('turns', '--json'));

async function typeInPane(agent: Subject, ...steps: Step[]): Promise<void> {
  const prompt = agent.script(...steps);
  await agent.nsq('keys', prompt);
  await agent.shows(prompt);
  await expect
    .poll(
      async () => {
        // Codex takes an Enter that follows fast typing for part of a paste.
        if (agent.model.requestsFor(prompt).length === 0 && agent.info.status !== 'working')
          await agent.nsq('keys', 'Enter');
        return agent.model.requestsFor(prompt).length;
      },
      { interval: 1500 },
    )
    .toBeGreaterThan(0);
}

describe.each(EACH_CLI)('$name', (cli) => {
  it('has the edits of its tools and of its shell undone, and is told', async () => {
    const agent = await unasking(cli, 'run');
    const { project } = agent.box;
    const first = stateOf(project);
    await agent.send({ write: join(project, 'tool.txt'), content: 'by a tool\n' }, { say: 'Written.' });
    await agent.finishesWith('Written.');
    await agent.nsq('wait');
    await typeInPane(
      agent,
      { run: 'mv old.txt moved.txt; ln -s moved.txt link; chmod +x tool.txt' },
      { say: 'Moved.' },
    );
    await agent.finishesWith('Moved.');
    expect(await turnsOf(agent)).toMatchObject([
      { problem: null, checkpoint: 'exact', changes: { files: 1, added: 1 } },
      { problem: null, checkpoint: 'exact', changes: { files: 3 } },
    ]);
    expect(await agent.nsq('diff', '--turn', '1')).toContain('+by a tool');
    const last = stateOf(project);

    await agent.nsq('undo');
    await agent.nsq('undo');
    expect(stateOf(project)).toEqual(first);
    // With no hook, only a prompt of nsq's can carry the note.
    if (cli.kind === 'gemini') await agent.send({ say: 'Noted.' });
    else await typeInPane(agent, { say: 'Noted.' });
    await agent.finishesWith('Noted.');
    expect(agent.heardByModel).toMatch(
      /undid the changes that your turn 2 made.*moved.txt.*your turn 1 made.*tool.txt/,
    );

    await agent.nsq('stop');
    await agent.nsq('redo');
    await agent.nsq('redo');
    expect(stateOf(project)).toEqual(last);
    await agent.nsq('start');
    await agent.converse('Noted again.');
    expect(agent.heardByModel.match(/reversed their undo of/g)).toHaveLength(2);
    expect(agent.heardByModel.match(/undid the changes/g)).toHaveLength(2);
    expect(await turnsOf(agent)).toHaveLength(4);
  });
});

describe.each(SAMPLED_CLIS)('$name', (cli) => {
  it('has checkpoints when it is typed in a shell', async () => {
    const agent = await unasking(cli, 'shell');
    await agent.send({ run: 'rm old.txt' }, { say: 'Gone.' });
    await agent.finishesWith('Gone.');
    expect(await turnsOf(agent)).toMatchObject([{ problem: null, changes: { files: 1, removed: 1 } }]);
    await agent.nsq('undo');
    expect(agent.box.read('old.txt')).toBe('old\r\n');
    await agent.converse();
    expect(agent.heardByModel).toMatch(/undid the changes.*old.txt/);
  });
});

it('three CLIs are rivals, and one is kept', async () => {
  const clis = [CLIS.claude, CLIS.codex, CLIS.opencode1];
  const { box, model } = await realSandbox(clis);
  onTestFinished(() => box.close());
  makeRepository(box, { 'a.txt': 'a\n' });
  const prompt = model.script('Say that it is done.');
  await box.nsq('run', 'claude,codex,opencode', prompt, '--name', 'best');
  await box.nsq('wait', 'best-1,best-2,best-3');
  const rivals = JSON.parse(await box.nsq('compare', 'best', '--json'));
  expect(rivals).toMatchObject(clis.map(({ kind }) => ({ kind, outcome: 'finished', message: 'Done.' })));
  await box.nsq('set', 'best-2', '--dangerous', 'on', '--for', '10m');
  await box.nsq('send', 'best-2', model.script('Now do it.', { run: 'echo codex > a.txt' }));
  await box.nsq('wait', 'best-2');
  await box.nsq('keep', 'best-2');
  expect([box.read('a.txt'), await box.agents()]).toMatchObject(['codex\n', [{ name: 'best-2' }]]);
});
