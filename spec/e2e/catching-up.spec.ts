import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { git, makeRepository } from '../support/repository';
import type { Sandbox } from '../support/sandbox';
import { launches, standInSandbox, turn } from '../support/stand-in';

const DOWN = '\x1b[B';

async function workspace(box: Sandbox, size = { cols: 110, rows: 30 }) {
  const terminal = box.open([], size);
  await terminal.until('help');
  /** Each step is keys, and what the screen then shows. */
  const play = async (...steps: [string, string | RegExp][]) => {
    for (const [keys, shown] of steps) {
      terminal.type(keys);
      await terminal.until(shown);
    }
  };
  return { terminal, play };
}

describe('the timeline', () => {
  it('has a restart', async () => {
    const box = standInSandbox();
    await box.run('--', 'cat');
    await box.nsq('restart', 'cat');
    expect(JSON.parse(await box.nsq('log', '--json')).map(({ event }) => event)).toEqual(['added', 'started']);
  });

  it('has what happened to every agent, in order, with no host and after a removal', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api', 'RUN true');
    await box.until('api', { status: 'needs-you' });
    await box.nsq('answer', 'api', 'yes');
    await box.nsq('wait', 'api');
    await box.nsq('send', 'api', 'FAIL');
    await box.until('api', { status: 'failed' });
    await box.run('--name', 'build', '--', 'sh', '-c', 'echo noise; exit 3');
    await box.until('build', { status: 'exited' });
    await box.nsq('rm', 'api');
    await box.nsq('down');
    const entries = JSON.parse(await box.nsq('log', '--json'));
    expect(entries.map(({ agent, event }) => `${agent} ${event}`)).toEqual([
      ...['added', 'prompted', 'asked', 'granted', 'finished', 'prompted', 'failed'].map((event) => `api ${event}`),
      ...['build added', 'build exited', 'api removed'],
    ]);
    expect(await box.nsq('log', '--since', '1h')).toMatch(/api +granted +\[nsq answer\] .*true\n[^]*with code 3/);
    expect(await box.nsq('log', '--since', '2999-01-01', '--json')).toMatch(/^\[\]/);
    expect(await box.try(['log', '--since', 'lunch'])).toMatchObject({ code: 2, stderr: expect.stringMatching(/8h/) });
  });

  it('counts what happened while the user was detached, and opens at the first of it', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    await turn(box, 'api', 'SAY before');
    await (await workspace(box)).terminal.close();
    await turn(box, 'api', 'SAY after');
    const { terminal } = await workspace(box);
    await terminal.until('Since you last looked: 1 finished.');
    terminal.command('E');
    await terminal.until(/finished +before.*\n.*── Since you last looked.*\n.*▌.*prompted +SAY after/);
  });
});

describe('a search', () => {
  it('finds what an agent said and what a command printed, and exits 1 with no match', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    await turn(box, 'api', 'SAY port 8080 is taken');
    await box.run('--name', 'dev', '--', 'sh', '-c', 'seq 100; printf "%0300d Port 80\\n" 0; seq 100');
    await box.until('dev', { status: 'exited' });
    expect(JSON.parse(await box.nsq('search', 'port 80', '--json'))).toMatchObject([
      { agent: 'api', from: 'user' },
      { agent: 'api', from: 'agent', text: 'port 8080 is taken' },
      { agent: 'dev', from: 'pane', text: `${'0'.repeat(300)} Port 80`, before: ['99', '100'], after: ['1', '2'] },
    ]);
    expect(await box.nsq('search', '^port \\d{4}', '--regex', '--agent', 'api')).toMatch(
      /^AGENT.*\napi .* message .*$/,
    );
    expect(await box.try(['search', '^port'])).toMatchObject({ code: 1, stdout: '' });
    expect(await box.try(['search', '(', '--regex'])).toMatchObject({ code: 2 });
    expect(await box.try(['search', '(0+)+x', '--regex'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('too long'),
    });
  });

  it('goes on from the pane into the conversation', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    await turn(box, 'api', 'SAY the secret is 1234');
    await box.nsq('down');
    await box.nsq('up');
    await box.until('api', { status: 'idle' });
    const { terminal, play } = await workspace(box);
    await play(['\x1d/^the secret is \\d+$\r', /From the conversation: its message.*\n.*the secret is 1234/]);
    await play(['v$y', 'Copied 18 characters']);
    expect(terminal.screen()).not.toContain('From the conversation');
  });
});

describe('the inbox', () => {
  it('puts a failure first, tries it again, takes a reply and merges', async () => {
    const box = standInSandbox();
    makeRepository(box, { 'a.txt': 'a\n' });
    await box.shell('desk');
    await box.run('claude', '--name', 'good', '--worktree');
    await turn(box, 'good', 'SH echo new > b.txt');
    await box.run('claude', '--name', 'bad', 'FAIL');
    await box.until('bad', { status: 'failed' });
    const { terminal, play } = await workspace(box);
    /** A key that comes twice looks like typing, and then none counts until a second has passed without one. */
    const press = (key: string, shown: string | RegExp) =>
      expect
        .poll(() => (terminal.screen().match(shown) ? true : void terminal.type(key)), { interval: 1200 })
        .toBe(true);
    await play(['\x1de', /✗ bad.*\n.*✓ good/]);
    await press('t', 'Try bad again');
    await press('y', 'Sent to bad');
    await box.until('bad', { turn: { number: 2, prompt: 'FAIL', outcome: 'failed' } });
    await terminal.until('─ good ');
    await press('r', 'Send a prompt to good');
    await play(['SH echo more > c.txt\r', 'Sent to good']);
    await box.until('good', { turn: { number: 2, outcome: 'finished' }, unread: true });
    await terminal.until(/✗ bad.*\n.*✓ good/);
    await press('j', '2 files changed');
    await press('m', 'nsq/good into main');
    await press('y', 'Inbox 1/1');
    expect(git(box, box.project, 'ls-files')).toMatch(/b.txt\nc.txt/);
    await press('X', 'Nothing waits on you.');
  });
});

describe('the prompt editor', () => {
  it("keeps a draft through Esc and a restart, takes it through the user's editor, and recalls it", async () => {
    const box = standInSandbox();
    box.env.EDITOR = box.script('edit', `printf '\\357\\273\\277%s\\r\\nthree\\r\\n' "$(cat "$1")" > "$1"`);
    await box.run('claude', '--name', 'api');
    const first = await workspace(box);
    await first.play(['\x1dsSAY one\ntwo', /SAY one .*\n.*two/], ['\x03', 'PANE']);
    await box.nsq('down');
    const { play } = await workspace(box);
    await play(['\x1ds', /SAY one .*\n.*two/], ['\x07', 'three'], ['\r', 'Sent to api']);
    await box.until('api', { turn: { prompt: 'SAY one\ntwo\nthree', outcome: 'finished' } });
    await play(['\x1dsnew\x10', /│ SAY one .*\n.*two/], ['\x0e', /│ new +│/]);
  });
});

describe('New agent', () => {
  it('starts one with a base, plan mode and a model, and a plain command', async () => {
    const box = standInSandbox();
    makeRepository(box, { 'a.txt': 'a\n' });
    git(box, box.project, 'branch', 'develop');
    await box.shell('desk');
    const { terminal, play } = await workspace(box, { cols: 45, rows: 30 });
    await play([`\x1dc${DOWN.repeat(4)} ${DOWN}develop${DOWN.repeat(2)} ${DOWN}opus`, /Model +opus/]);
    terminal.type('\r');
    await box.until('claude', { heard: true, branch: 'nsq/claude' });
    expect(launches(box).at(-1).args).toEqual(expect.arrayContaining(['--permission-mode=plan', '--model=opus']));
    expect(await box.nsq('merge', 'claude').catch(String)).toContain('develop');
    await play([`\x1dc\x1b[D${DOWN.repeat(3)}A=1 echo "one  two" | cat`, 'Command']);
    terminal.type('\r');
    await box.untilPaneShows('echo', 'one  two');
  });

  it('resumes a conversation that was begun outside nsq', async () => {
    const box = standInSandbox();
    const folder = join(box.home, '.claude/projects', box.project.replace(/[^a-zA-Z0-9]/g, '-'));
    const record = (id: string, content: string, cwd = box.project) => {
      const line = `${JSON.stringify({ type: 'user', cwd, message: { content } })}\n`;
      for (const place of [folder, join(folder, '../all')]) box.write(join(place, `${id}.jsonl`), line);
    };
    record('one', 'Paint the \x1b[31mshed');
    record('two', 'Mow the lawn');
    record('elsewhere', 'Of a folder with a like name', `${box.project}!`);
    expect(await box.nsq('conversations')).toMatch(/^ID.*(?:\none .*the \\x1b\[31mshed|\ntwo .*lawn){2}$/);
    await box.shell('desk');
    const { terminal, play } = await workspace(box);
    await play(['\x1dc\x1b[A ', /Mow the lawn[^]*Paint|Paint[^]*Mow the lawn/], ['lawn\r', /Resume +Mow the lawn/]);
    terminal.type('\r');
    await box.until('claude', { conversation: 'two', status: 'idle' });
  });
});
