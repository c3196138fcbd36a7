import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { CLIS } from '../../support/clis';
import { realSandbox } from '../../support/real-sandbox';
import type { UserTerminal } from '../../support/user-terminal';
import { DIALOG_GUARD_MS } from '../support/scenario';
import { gate } from '../support/subject';

/** What the sidebar says, on one line. */
function sidebar(terminal: UserTerminal): string {
  return terminal
    .lines()
    .slice(0, -1)
    .map((line) => line.split(/[│├┃╭╰┌└]/)[0])
    .join(' ')
    .replace(/[▌\s]+/g, ' ');
}

async function workspace(clis) {
  const { box, model } = await realSandbox(clis);
  onTestFinished(() => box.close());
  box.script('job', 'touch "$1.ran"');
  return { box, model };
}

it("does a day's work with Claude Code by keystrokes alone", async () => {
  const { box, model } = await workspace([CLIS.claude]);
  let terminal = box.open([], { cols: 160, rows: 44 });
  const says = (text: string | RegExp) => expect.poll(() => sidebar(terminal)).toMatch(text);
  // The task comes between the name and the status.
  const status = (word: string) => says(new RegExp(`claude .*${word} (\\d+% )?<?\\d+m`));
  const prompt = async (text: string, ...steps) => {
    terminal.type(model.script(text, ...steps));
    await terminal.until(text);
    terminal.type('\r');
  };

  await says('shell');
  terminal.command('c');
  await terminal.until('New agent');
  terminal.type('\r');
  await box.until('claude', { heard: true });
  await terminal.until('❯');
  await status('idle');

  const [first, second] = [gate(), gate()];
  await prompt('Run the tests', { run: 'job tests', after: first.after }, { say: 'They pass.', after: second.after });
  await status('working');
  first.open();
  await status('needs.you');
  await says('Claude wants to run: job tests');
  await pause(DIALOG_GUARD_MS.afterTyping);
  terminal.type('1');
  await status('working');
  second.open();
  await status('finished');
  await terminal.until('They pass.');

  await prompt('Take your time', { say: 'Slowly now.\n\n', endless: true });
  await terminal.until('Slowly now.');
  terminal.command('i');
  await status('interrupted');

  terminal.command('d');
  await terminal.until(/dangerous.*\?/i);
  terminal.type('y');
  await says(/dangerous/i);
  await prompt('Go ahead', { run: 'job unasked' }, { say: 'Nobody was asked.' });
  await terminal.until('Nobody was asked.');
  await status('finished');
  expect(existsSync(join(box.project, 'unasked.ran'))).toBe(true);

  terminal.command('d');
  await expect.poll(() => sidebar(terminal)).not.toMatch(/dangerous/i);
  await prompt('Once more', { run: 'job asked' }, { say: 'Granted from the sidebar.' });
  await says('Claude wants to run: job asked');

  terminal.command('q');
  expect(await terminal.exited).toBe(0);
  terminal = box.open([], { cols: 140, rows: 40 });
  await says('Claude wants to run: job asked');
  await terminal.until('Do you want to proceed?');
  terminal.command('y');
  await terminal.until('Granted from the sidebar.');
  await status('finished');

  await box.nsq('down');
  await terminal.exited;
  await box.nsq('up');
  terminal = box.open([], { cols: 160, rows: 44 });
  await terminal.until('Granted from the sidebar.');
  await box.until('claude', { heard: true });
  await terminal.until('❯');
  await prompt('What did we do', { say: 'All of that.' });
  await terminal.until('All of that.');
  expect(model.requestsFor('What did we do')[0].body).toMatch(/Run the tests[^]*They pass\.[^]*Once more/);
});

it('shows the requests of three CLIs in the inbox, in full and oldest first, and answers them there', async () => {
  const { box, model } = await workspace([CLIS.claude, CLIS.codex, CLIS.opencode2]);
  const tasks = {
    claude: { ask: 'Which database?', options: ['SQLite', 'Postgres'] },
    codex: { write: 'schema.sql', content: 'create table orders;\n' },
    opencode: { run: 'job first &&\njob second' },
  };
  for (const [kind, step] of Object.entries(tasks)) {
    await box.run(kind, model.script(`Start, ${kind}`, step, { say: `That is all from ${kind}.` }), '--name', kind);
    await box.until(kind, { status: 'needs-you' });
  }
  const terminal = box.open([], { cols: 140, rows: 40 });
  await terminal.until('opencode');
  terminal.command('e');

  const answer = async (place: string, text: RegExp, key: string) => {
    await terminal.until(place);
    await terminal.until(text);
    // A key that follows a change of request too closely is dropped.
    await pause(DIALOG_GUARD_MS.afterOpening);
    terminal.type(key);
  };
  await answer('Inbox 1/3', /2\W+Postgres/, '2');
  await answer('Inbox 1/', /\+create table orders;/, 'y');
  await answer('Inbox 1/', /job first &&\s.*\n.*job second/, 'y');
  for (const kind of Object.keys(tasks)) await box.until(kind, { status: 'finished' });
  await terminal.until('That is all from opencode.');
  expect(model.requestsFor('Start, claude')[1].body).toContain('=\\"Postgres\\"');
  expect(box.read('schema.sql')).toBe('create table orders;\n');
  expect(existsSync(join(box.project, 'second.ran'))).toBe(true);
});
