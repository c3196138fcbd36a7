import { describe, expect, it } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import type { CallOptions } from '../../lib/session/calls/types';
import { progressLines, withProgress } from '../../lib/ui/dialogs/progress';
import { fakeSession, LEADER, pass } from './support/fake-session';

/** A dialog whose call has been made, and goes on until the spec ends it. */
async function submitted(keys: string, name: string) {
  const session = fakeSession();
  const call = {} as CallOptions & { reject(error: unknown): void };
  session.answers[name] = (_, options) => new Promise((_, reject) => Object.assign(call, options, { reject }));
  const terminal = await session.attach();
  await terminal.type(LEADER + keys);
  return { session, terminal, call };
}

describe('a dialog whose call is running', () => {
  it.each([
    ['Esc', '\x1b'],
    ['Ctrl+C', '\x03'],
  ])('is cancelled by %s while keys are held, and those keys go nowhere', async (_, key) => {
    const { session, terminal, call } = await submitted('c\r', 'run');
    await terminal.type('meant for the new agent\r');
    expect(call.signal.aborted).toBe(false);
    await terminal.type(key);
    expect([call.signal.aborted, terminal.screen.includes('New agent')]).toEqual([true, false]);
    expect(terminal.statusLine).not.toContain('Cancelled.');
    call.reject(call.signal.reason);
    await terminal.type('ls');
    expect(terminal.statusLine).toContain('Cancelled.');
    await pass(2000);
    expect([session.received.api, session.calls.length]).toEqual(['ls', 1]);
  });

  it.each([
    ['c\r', 'run'],
    ['shello\r', 'send'],
    [',2\r', 'set'],
    ['D10m\r', 'set'],
  ])('is cancelled later too: %j', async (keys, name) => {
    const { terminal, call } = await submitted(keys, name);
    await pass(5000);
    await terminal.type('\x1b');
    expect(call.signal.aborted).toBe(true);
  });

  it('still says why, if the call fails in another way after that', async () => {
    const { terminal, call } = await submitted('c\r', 'run');
    await terminal.type('\x03');
    call.reject(new Refusal('worktree-left', 'The worktree is still there.'));
    await pass();
    expect(terminal.screen).toContain('The worktree is still there.');
  });

  it('shows its progress, and starts afresh on the next try', async () => {
    const { terminal, call } = await submitted('c\r', 'run');
    call.onProgress('\x1b[32mfetching\x1b[m\r\n10%\r');
    call.onProgress('80%');
    await pass();
    expect(terminal.screen).toMatch(/Working….*\n.*│ fetching .*\n.*│ 80% /);
    call.reject(new Refusal('setup-failed', 'The set-up failed.'));
    await pass();
    await terminal.type('\r');
    expect(terminal.screen).toContain('Working…');
    expect(terminal.screen).not.toContain('fetching');
  });
});

it.each([
  ['a bar that is drawn again', ['10%\r', '20%\r'], ['20%']],
  ['a spinner', ['|\x1b[1G\x1b[0K/\x1b[1G\x1b[0Kadded 3\n'], ['added 3']],
  ['a colour that comes in two pieces', ['\x1b[3', '1mred\x1b[0m'], ['red']],
  ['a colour whose end has not come', ['ok\x1b[38;5'], ['ok']],
  ['a link', ['\x1b]8;;https://example.com\x07docs\x1b]8;;\x07'], ['docs']],
  ['other controls', ['a\x00b\u202e'], ['a\\x00b\\u202e']],
  ['many lines', ['1\n2\n\n3\n4\n5\n6\n7\n'], ['2', '3', '4', '5', '6', '7']],
  ['a flood', ['\x1b[31mx'.repeat(100_000), '\ndone'], ['done']],
])('progress is plain text: %s', (_, pieces, lines) => {
  expect(progressLines(pieces.reduce(withProgress, ''))).toEqual(lines);
});
