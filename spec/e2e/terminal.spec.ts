import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { escapeStreams } from '../support/escape-streams';
import { needs } from '../support/needs';
import { recording, RECORDINGS } from '../support/recordings';
import { NSQ, type Sandbox, sandbox } from '../support/sandbox';
import { standInSandbox } from '../support/stand-in';
import { bareTerminal, expectSameLooks, looks, writeNow } from '../support/screens';
import { LEADER } from '../support/user-terminal';

const PANE = { x: 26, y: 2, cols: 80, rows: 22 };
const WINDOW = { cols: PANE.x + PANE.cols, rows: PANE.rows + 3 };

/** nsq inside a tmux of its own. */
function insideTmux(box: Sandbox, path: string) {
  const tmux = (...args: string[]) =>
    execFileSync(path, ['-u', '-f', '/dev/null', '-S', join(box.root, 'tmux'), ...args], {
      env: box.env,
      cwd: box.project,
      encoding: 'utf8',
    });
  box.script('tmux', `exec '${path}' "$@"`);
  tmux(
    'set',
    '-g',
    'status',
    'off',
    ';',
    'new-session',
    '-d',
    '-x',
    `${WINDOW.cols}`,
    '-y',
    `${WINDOW.rows}`,
    process.execPath,
    NSQ,
  );
  box.defer(() => tmux('kill-server'));
  return tmux;
}

it('inside real tmux a pane equals a bare emulator, on recordings and random streams', async (context) => {
  const box = sandbox();
  const path = needs('tmux', context);
  // Prints each file that it is told of, and drops the replies to the queries in them.
  execFileSync('mkfifo', [join(box.project, 'next')]);
  box.script('player', 'stty raw -echo; exec 3<&0; cat <&3 >/dev/null & while :; do cat "$(cat next)"; done');
  await box.run('--name', 'player', '--', 'player');
  const tmux = insideTmux(box, path);
  await expect.poll(() => tmux('capture-pane', '-p')).toContain('PANE');
  const streams = [
    ...RECORDINGS.map((name) =>
      recording(name)
        .reads.map(({ text }) => text)
        .join(''),
    ),
    ...fc.sample(escapeStreams('common'), { seed: 23, numRuns: 20 }).map((bursts) => bursts.join('')),
  ];
  for (const [index, stream] of streams.entries()) {
    const output = `\x1bc${stream}\x1b[?2026l`;
    const bare = bareTerminal(PANE.cols, PANE.rows);
    writeNow(bare, output);
    box.write('next', box.write(`stream${index}`, output));
    const compare = () => {
      const captured = bareTerminal(WINDOW.cols, WINDOW.rows);
      writeNow(captured, tmux('capture-pane', '-peN').replace(/\n$/, '').replaceAll('\n', '\r\n'));
      expectSameLooks(looks(captured, PANE), looks(bare));
    };
    await expect.poll(compare).toBeUndefined();
  }
});

it('inside real tmux keys arrive, and a copy reaches its buffer', async (context) => {
  const box = sandbox();
  const tmux = insideTmux(box, needs('tmux', context));
  await expect.poll(() => tmux('capture-pane', '-p')).toMatch(/│\$\n/);
  tmux('send-keys', 'echo $((6 * 7))th', 'Enter');
  await expect.poll(() => tmux('capture-pane', '-p')).toContain('42th');
  tmux('send-keys', 'C-]', '/', '42th', 'Enter', 'v', 'e', 'y');
  await expect.poll(() => tmux('list-buffers')).toContain('"42th"');
});

describe('in a real terminal', () => {
  it('vim edits a file, by arrows, Escape, the mouse and a paste, through a resize', async (context) => {
    const box = sandbox();
    box.write('notes', 'one\ntwo\nthree\n');
    await box.run(
      '--',
      needs('vim', context),
      '-u',
      'DEFAULTS',
      '-i',
      'NONE',
      '-n',
      '-c',
      'set mouse=a ttymouse=sgr autoindent',
      'notes',
    );
    const terminal = box.open([], WINDOW);
    await terminal.until('three');
    terminal.type('\x1b[BA é日');
    await terminal.until('INSERT');
    terminal.type('\x1b');
    await terminal.untilGone('INSERT');
    terminal.resize(130, 30);
    await expect.poll(() => box.nsq('layout')).toContain('104x27');
    terminal.type(
      `\x1b[<0;${PANE.x + 3};${PANE.y + 3}M\x1b[<0;${PANE.x + 3};${PANE.y + 3}mDo\x1b[200~  a\r  b\x1b[201~`,
    );
    await terminal.until('│  b');
    terminal.type('\x1b');
    await terminal.untilGone('INSERT');
    terminal.type(':wq\r');
    await expect.poll(() => box.read('notes')).toBe('one\ntwo é日\nth\n  a\n  b\n');
  });

  it('Shift+Enter reaches each pane as it asked, and a key release reaches none', async () => {
    const box = sandbox();
    const asked = { kitty: '\\033[>1u', other: '\\033[>4;2m', plain: '' };
    for (const [name, modes] of Object.entries(asked))
      await box.run('--name', name, '--', 'sh', '-c', `stty raw -echo; printf '${modes}ready'; exec cat > ${name}`);
    const terminal = box.open();
    for (const name of Object.keys(asked)) await box.untilPaneShows(name, 'ready');
    await terminal.until('PANE');
    for (const number of [1, 2, 3]) terminal.type(`${LEADER}${number}\x1b[13;2u\x1b[13;2:3ua\x1b[97;1:3u.`);
    await expect
      .poll(() => Object.keys(asked).map((name) => box.read(name)))
      .toEqual(['\x1b[13;2ua.', '\x1b[27;2;13~a.', '\ra.']);
  });

  it.each(['first launch', 'reattached'])('a paste of 1 MB that holds the leader arrives whole, %s', async (how) => {
    const box = sandbox();
    if (how === 'reattached') await box.nsq('up');
    const terminal = box.open();
    await terminal.until('│$');
    terminal.type("stty raw -echo; printf '\\033[?2004hrea''dy'; exec cat > pasted\r");
    await terminal.until('ready');
    const paste = `\x1b[200~${`line é ${LEADER}q ${LEADER}Qy\r`.repeat(70_000)}\x1b[201~`;
    terminal.type(paste);
    await expect.poll(() => box.read('pasted').length).toBe(paste.length);
    expect(box.read('pasted') === paste).toBe(true);
  });

  it('typing goes on while other panes flood, and 10x3 and back loses nothing', async () => {
    const box = sandbox();
    const terminal = box.open();
    await terminal.until('│$');
    await box.run('--', 'yes');
    await box.run('--tab', 'hidden', '--', 'yes');
    terminal.type('echo $((6 * 7))th\r');
    await terminal.until('42th');
    terminal.resize(10, 3);
    await expect.poll(() => box.nsq('layout')).toMatch(/shell +\d+x[01]\b/);
    terminal.resize(120, 36);
    terminal.type('echo $((7 * 7))th\r');
    await terminal.until('49th');
    expect(await box.nsq('peek', 'shell', '-n', '50')).toContain('42th');
    expect(box.read(box.paths().log)).toBe('');
  });

  it('the pager opens over the panes, and closes when it exits', async () => {
    const box = standInSandbox({ PAGER: 'paged' });
    box.script('paged', 'cat; echo "size $(stty size </dev/tty)"; read line </dev/tty');
    await box.run('claude', '--name', 'api', 'SAY written');
    await box.nsq('wait', 'api');
    const terminal = box.open();
    await terminal.until('written');
    terminal.command('v');
    await terminal.until(/SAY written[^]*size 35 120[^]*PAGER {2}api: history/);
    terminal.type('\r');
    await terminal.until(/written[^]*PANE/);
  });
});

it('nsq layout arranges panes and tabs from a shell, and refuses what it cannot do', async () => {
  const box = sandbox();
  for (const name of ['api', 'docs']) await box.run('--name', name, '--', 'cat');
  for (const change of [
    'tile columns',
    'resize api right 10',
    'swap api docs',
    'split api down',
    'move shell logs',
    'rename main',
    'zoom api',
    'select logs',
  ]) {
    await box.nsq('layout', ...change.split(' '));
  }
  expect(await box.nsq('layout')).toBe(
    '1 main\n  docs  70x40\n  api  120x40  zoomed\n2 logs (active)\n  shell  120x40',
  );
  for (const [change, code, message] of [
    ['spin', 2, 'is not one of: split'],
    ['resize api', 2, 'Write it as: nsq layout resize AGENT'],
    ['resize api up 0', 2, 'whole number'],
    ['resize shell up', 1, 'No border'],
    ['select 9', 1, 'The tabs are: main, logs'],
    ['rename main', 1, 'already'],
  ] as const) {
    expect(await box.try(['layout', ...change.split(' ')])).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  }
});
