import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { git, makeRepository } from '../support/repository';
import { standInSandbox, turn } from '../support/stand-in';

const NUMBERED = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`).join('');
const TWO_HUNKS = `SH sed -i.bak 's/^line 3$/line three/; s/^line 30$/line thirty/' a.txt; rm a.txt.bak; echo fresh > b.txt`;

async function reviewing(env = {}) {
  const box = standInSandbox(env);
  makeRepository(box, { 'a.txt': NUMBERED });
  await box.run('claude', '--name', 'api');
  await turn(box, 'api', TWO_HUNKS);
  const open = async (args = []) => {
    const terminal = box.open(args, { cols: 80, rows: 24 });
    await terminal.until('api');
    terminal.command('g');
    await terminal.until('REVIEW');
    await terminal.untilGone('Looking…');
    return terminal;
  };
  const terminal = await open();
  /** Each step is keys, and what the screen then shows. */
  const play = async (...steps: [string, string | RegExp][]) => {
    for (const [keys, shown] of steps) {
      terminal.type(keys);
      await terminal.until(shown);
    }
  };
  return { box, terminal, open, play };
}

describe('the review screen', () => {
  it('keeps comments through a crash, sends them as one prompt, and then shows only what is new', async () => {
    const { box, terminal, open, play } = await reviewing();
    await terminal.until(/2 files \+3 -2[^]*a\.txt +\+2 -2[^]*b\.txt +\+1 -0[^]*3 +-line 3[^]*3 \+line three/);
    await play(
      ['/three\r', /▌ +3 \+line three/],
      ['vjc', 'Comment on a.txt:3-4'],
      ['Use digits.\r', '┃ 3-4: Use digits.'],
      ['\tc', 'Comment on b.txt'],
      ['Drop this file.\r', 's send 2'],
    );
    await box.crash();
    const again = await open();
    again.type('s');
    await again.until('Send 2 comments to api?');
    again.type('y');
    await box.until('api', { turn: { number: 2, outcome: 'finished' } });
    expect((await box.agent('api')).turn.prompt).toContain(
      '1. a.txt:3-4\n> +line three\n>  line 4\nUse digits.\n\n2. b.txt\nDrop this file.',
    );

    await turn(box, 'api', 'SH echo later > c.txt');
    again.command('g');
    await again.until(/new since the last review[^]*1 file \+1 -0[^]*\+later/);
    expect(again.screen()).not.toContain('s send');
    again.type('t');
    await again.until(/api: turn 3/);
    again.type('t');
    await again.until(/api: everything[^]*3 files/);
  });

  it('reverts one hunk and puts it back, and undoes and redoes the turn', async () => {
    const { box, play } = await reviewing();
    const changed = box.read('a.txt');
    await play([']]x', /Revert this hunk of a\.txt\?[^]*line thirty/], ['y', '2 files +2 -1']);
    expect(box.read('a.txt')).toBe(NUMBERED.replace('line 3\n', 'line three\n'));
    await play(['X', '2 files +3 -2']);
    expect(box.read('a.txt')).toBe(changed);
    await play(['u', /Turn 1, in 2 files[^]*y undo/], ['y', 'There are no changes.']);
    expect(git(box, box.project, 'status', '--porcelain')).toBe('');
    await play(['U', /Turn 1, in 2 files[^]*y redo/], ['y', '2 files +3 -2']);
    expect(box.read('a.txt')).toBe(changed);
  });

  it('does not revert a hunk that has changed since it was shown', async () => {
    const { box, play } = await reviewing();
    const mine = box.read('a.txt').replace('three', 'three, and mine');
    box.write('a.txt', mine);
    await play([']x', 'Revert this hunk'], ['y', 'no longer in the diff']);
    expect(box.read('a.txt')).toBe(mine);
  });

  it('folds a file that has been seen until it changes, and opens the editor at a line', async () => {
    const { box, terminal, play } = await reviewing({ EDITOR: 'edit --wait' });
    box.script('edit', 'echo "editing $1 $2 ${3##*/}"; read line; echo "$line" >> a.txt');
    await play(['m', /✓ a\.txt[^]*seen \+2 -2[^]*\+fresh/]);
    expect(terminal.screen()).not.toContain('line three');
    await play(['jje', /editing --wait \+1 b\.txt[^]*EDITOR/], ['mine\r', '2 files +4 -2']);
    await play(['g', 'line three']);
  });

  it('takes the mouse, and lets a read-only terminal look and no more', async () => {
    const { open, play, terminal } = await reviewing();
    const rowOf = (text) => terminal.lines().findIndex((line) => line.includes(text)) + 1;
    const [first, last] = [rowOf('line 1'), rowOf('line three')];
    await play([`\x1b[<0;20;${first}M\x1b[<32;20;${last}M\x1b[<0;20;${last}mc`, 'Comment on a.txt:1-3']);
    await play(['\r', 'REVIEW'], [`\x1b[<0;8;${rowOf('b.txt')}M`, 'file 2 of 2']);
    const viewer = await open(['attach', '--read-only']);
    viewer.type(']x');
    await viewer.until('This terminal is read-only');
  });

  it('opens from the inbox, sets rivals side by side and keeps one', async () => {
    const box = standInSandbox();
    makeRepository(box, { 'a.txt': 'a\n' });
    await box.nsq('run', 'claude', '--count', '2', '--name', 'cart', 'SH basename "$PWD" | tee made.txt');
    await box.nsq('wait', 'cart-1,cart-2');
    const terminal = box.open([], { cols: 80, rows: 24 });
    await terminal.until('cart-2');
    terminal.command('e');
    await terminal.until('g review');
    terminal.type('g');
    await terminal.until('1 file +1 -0');
    terminal.type('=');
    await terminal.until(/cart-1 +claude +│ +cart-2 +claude.*\n.*finished.*finished.*\n.*1 file \+1 -0.*1 file \+1 -0/);
    terminal.type('K');
    await terminal.until(/Merge cart-\d, and send cart-\d to the trash\?[^]*y keep/);
    terminal.type('y');
    await expect.poll(async () => (await box.agents()).length).toBe(1);
    const [kept] = await box.agents();
    expect(box.read('made.txt')).toBe(box.read(join(kept.worktree, 'made.txt')));
  });
});
