import { describe, expect, it } from 'vitest';
import * as parts from '../../lib/session/agent/parts';
import type { AgentEvent } from '../../lib/session/agent/record';
import { began, ended, TestRecord } from './support/records';

const HOUR_MS = 3_600_000;

describe('the record', () => {
  it('has each saved field in one part only', () => {
    const fields = Object.values(parts).flatMap(({ schema }) => Object.keys(schema.shape));
    expect(fields).toEqual([...new Set(fields)]);
  });

  it('needs no more than an id, a name, a kind and a folder', () => {
    expect(new TestRecord().record.problem).toBeNull();
  });

  it('saves what it does not know as it came, inside a known field too', () => {
    const worktree = { path: '/w', branch: 'b', checkout: '/', target: null, baseCommit: 'c', copied: [], ports: [1] };
    const agent = new TestRecord({ mascot: { legs: 5 }, worktree }).after({ type: 'renamed', name: 'web' });
    expect(agent.saved).toMatchObject({ name: 'web', mascot: { legs: 5 }, worktree });
    expect(agent.record.problem).toBeNull();
  });

  it.each([
    [{ kind: 'acme' }, /does not know the kind "acme"/],
    [{ queue: [{ text: 'later' }] }, /cannot read what is saved as its queue/],
  ])('with %j says why it cannot start, and keeps it', (saved, reason) => {
    const agent = new TestRecord({ ...saved, conversation: 'c1' });
    expect(agent.info).toMatchObject({ status: 'stopped', detail: expect.stringMatching(reason), conversation: 'c1' });
    expect(agent.saved).toMatchObject(saved);
  });

  it('saves no field that lives in memory only', () => {
    const unsaved = Object.values(parts).flatMap((part) => Object.keys(part.unsaved ?? {}));
    expect(unsaved).toContain('note');
    expect(Object.keys(new TestRecord().saved).filter((field) => unsaved.includes(field))).toEqual([]);
  });
});

describe('the queue', () => {
  const queued = (prompt: string, agentIsDown = false): AgentEvent => ({ type: 'prompt-queued', prompt, agentIsDown });
  const withTwo = () => new TestRecord().after(queued('one'), queued('two'));

  const typing = (prompt: string) => ({ prompt, at: `when ${prompt} was typed` });
  const typed = (prompt: string, queued = true): AgentEvent => ({
    type: 'prompt-typed',
    typing: typing(prompt),
    queued,
  });
  const now = (type: 'prompt-accepted' | 'prompt-arrived' | 'prompt-missing', prompt: string): AgentEvent => ({
    type,
    typing: typing(prompt),
  });

  it('counts a prompt until the CLI accepts it, and saves it until the CLI has recorded it', () => {
    const agent = withTwo().after(typed('one'));
    expect(agent.info.queued).toBe(2);
    expect(agent.after(now('prompt-accepted', 'one')).info.queued).toBe(1);
    expect(agent.saved.typedPrompts).toMatchObject([{ prompt: 'one' }]);
    expect(agent.after(now('prompt-arrived', 'one')).saved).toMatchObject({ queue: ['two'], typedPrompts: [] });
  });

  it.each<AgentEvent>([
    { type: 'starting', asked: true },
    { type: 'ended', by: 'exit', code: 0 },
    { type: 'ended', by: 'stop' },
    { type: 'restored', cutOff: false },
    { type: 'prompt-untyped', typing: typing('one'), reason: 'a draft' },
    { type: 'prompt-held', typing: typing('one'), reason: 'no sign of it' },
  ])('keeps a typed prompt, and holds it, after %j', (event) => {
    const agent = withTwo().after(typed('one'), event, began());
    expect(agent.saved).toMatchObject({ queue: ['one', 'two'], queueHeld: true });
  });

  it('keeps, in their order, only the typed prompts that the record of the CLI lacks', () => {
    const agent = withTwo().after(typed('a', false), typed('b', false), typed('c', false), {
      type: 'ended',
      by: 'stop',
    });
    expect(agent.saved.unconfirmedSince).toHaveLength(3);
    agent.after(now('prompt-missing', 'c'), now('prompt-missing', 'b'), now('prompt-arrived', 'a'));
    expect(agent.saved).toMatchObject({ queue: ['b', 'c', 'one', 'two'], queueHeld: true, unconfirmedSince: [] });
  });

  it('saves a first prompt, and counts it only once it is held', () => {
    const agent = new TestRecord().after(
      { type: 'first-prompt-given', prompt: 'go' },
      { type: 'starting', asked: false },
    );
    expect(agent.saved).toMatchObject({ queue: ['go'], queueHeld: false });
    expect(agent.info.queued).toBe(0);
    expect(agent.after({ type: 'ended', by: 'exit', code: 1 }).info).toMatchObject({ queued: 1, queueHeld: true });
  });

  it.each(['failed', 'interrupted', 'cut-off'] as const)('is held by a turn that is %s, until released', (outcome) => {
    const agent = withTwo().after(ended(outcome), began(), ended('finished'));
    expect(agent.info.queueHeld).toBe(true);
    expect(agent.after({ type: 'queue-released' }).info.queueHeld).toBe(false);
  });

  it('is never held while empty, and starts held for an agent that is down', () => {
    const agent = new TestRecord().after(ended('failed'));
    expect(agent.info.queueHeld).toBe(false);
    expect(agent.after(queued('one', true), queued('two')).info.queueHeld).toBe(true);
  });

  it('does not take a new prompt for the typed one that was cleared', () => {
    const agent = withTwo().after(typed('one'), { type: 'queue-cleared' }, queued('new'), now('prompt-arrived', 'one'));
    expect(agent.saved.queue).toEqual(['new']);
  });
});

describe('dangerous mode', () => {
  const forAMinute = () => new TestRecord().after({ type: 'dangerous-set', on: true, forMs: 60_000 });

  it.each([
    ['runs true', 60_000, 60_000],
    ['is set back', 60_000, -HOUR_MS],
    ['goes on while the machine sleeps', 0, HOUR_MS],
  ])('ends at its deadline when the clock %s', (_how, ms, wallMs) => {
    const agent = forAMinute();
    expect(agent.info.dangerous).toBe(true);
    expect(agent.later(ms, wallMs).info).toMatchObject({ dangerous: false, dangerousUntil: null });
    expect(agent.after({ type: 'clock-checked' }).saved.dangerousUntil).toBeNull();
  });

  it('lasts no longer in the next host after the clock was set back', () => {
    const agent = forAMinute().later(10_000, -HOUR_MS).after({ type: 'clock-checked' }).restored();
    expect(Date.parse(agent.info.dangerousUntil) - agent.now.wallMs).toBe(50_000);
    expect(agent.later(50_000, -HOUR_MS).info.dangerous).toBe(false);
  });

  it('is off if the clock was set back while no host ran', () => {
    expect(forAMinute().later(0, -HOUR_MS).restored().info.dangerous).toBe(false);
  });

  it('replaces a deadline when it is set with none, or off', () => {
    const set = (on: boolean) => forAMinute().after({ type: 'dangerous-set', on }).later(HOUR_MS).info;
    expect([set(true), set(false)]).toMatchObject([{ dangerous: true, dangerousUntil: null }, { dangerous: false }]);
  });

  it('counts a bypass that the CLI reports, until the user switches it off', () => {
    const agent = new TestRecord().after({ type: 'bypass-reported' });
    expect(agent.info.dangerous).toBe(true);
    expect(agent.after({ type: 'dangerous-set', on: false }).saved.dangerousRevoked).toBe(true);
    expect(agent.info.dangerous).toBe(false);
  });
});

describe('the conversation', () => {
  const reported = (conversation: string, transcript = null): AgentEvent => ({
    type: 'conversation-reported',
    conversation,
    transcript,
  });

  it('keeps the ids of those that were left or lost, and a transcript only with its own', () => {
    const agent = new TestRecord().after(reported('a', '/a'), reported('a'));
    expect(agent.saved).toMatchObject({ transcript: '/a', earlierConversations: [] });
    expect(agent.after(reported('b')).saved).toMatchObject({ conversation: 'b', transcript: null });
    agent.after({ type: 'conversation-lost' });
    expect(agent.saved).toMatchObject({ conversation: null, earlierConversations: ['a', 'b'] });
  });

  it('keeps the last message through a turn, and drops it when a later turn finishes with none', () => {
    const agent = new TestRecord().after(ended('finished', { message: 'done' }), began(), ended('interrupted'));
    expect(agent.info.lastMessage).toBe('done');
    expect(agent.after(began(), ended('finished')).info.lastMessage).toBeNull();
  });
});

describe('attention', () => {
  it.each([
    [ended('finished'), true],
    [ended('failed'), true],
    [{ type: 'ended', by: 'exit', code: 0 }, true],
    [ended('interrupted'), false],
    [{ type: 'ended', by: 'stop' }, false],
  ] as [AgentEvent, boolean][])('after %j is due: %s', (event, unread) => {
    const agent = new TestRecord().after(began(), event);
    expect(agent.info.unread).toBe(unread);
    expect(agent.after({ type: 'seen' }).info.unread).toBe(false);
  });

  it('is over with the next turn, but not with more output from a command', () => {
    const unreadAfter = (source) => new TestRecord().after(ended('finished'), began({ source })).info.unread;
    expect([unreadAfter('cli'), unreadAfter('output')]).toEqual([false, true]);
  });

  it('keeps a note through a launch that nsq made by itself, and not through one that was asked for', () => {
    const noteAfter = (asked) =>
      new TestRecord().after({ type: 'conversation-lost' }, { type: 'starting', asked }).info.detail;
    expect([noteAfter(false), noteAfter(true)]).toEqual([expect.stringMatching(/lost/), null]);
  });
});

describe('the last turn', () => {
  it('outlives the host, with its prompt and message', () => {
    const fields = { number: 7, prompt: 'fix it', message: 'fixed' };
    const agent = new TestRecord().after(ended('finished', fields)).restored();
    expect(agent.record.lastTurn.turn).toMatchObject({ ...fields, outcome: 'finished' });
    expect(agent.info.detail).toBeNull();
  });

  it.each([
    ['the host', [], true],
    ['an exit', [ended('cut-off'), { type: 'ended', by: 'exit', code: 143 }], true],
    ['a stop', [ended('cut-off'), { type: 'ended', by: 'stop' }], false],
    ['a restart', [ended('cut-off'), { type: 'starting', asked: true }], false],
  ] as [string, AgentEvent[], boolean][])('that %s cut off is told of by the next host: %j', (_by, events, told) => {
    const { info } = new TestRecord().after(began(), ...events).restored();
    expect(info).toMatchObject({ unread: told, turn: { outcome: 'cut-off' } });
  });

  it('of a plain command is not saved', () => {
    expect(new TestRecord().after(began({ source: 'output' })).saved).toEqual(new TestRecord().saved);
  });
});

describe('the checkout', () => {
  const written: AgentEvent = { type: 'files-written', files: ['/a', '/b', '/a'] };

  it('holds what was written in a shared folder until it is settled', () => {
    expect(new TestRecord().after(written, { type: 'files-settled', files: ['/b'] }).saved.written).toEqual(['/a']);
  });

  it("shows its worktree's branch until git has looked", () => {
    const worktree = { path: '/w', branch: 'nsq/api', checkout: '/shop', baseCommit: 'c' };
    const agent = new TestRecord({ worktree }).after(written);
    expect([agent.saved.written, agent.info]).toMatchObject([[], { branch: 'nsq/api', repository: '/shop' }]);
    agent.after({ type: 'git-looked', git: { repository: '/shop', branch: 'other', changes: null } });
    expect(agent.info).toMatchObject({ branch: 'other', worktree: '/w' });
  });
});

describe('the life', () => {
  it('remembers how it ended, and its process until that is gone', () => {
    const process = { pid: 1, start: 's' };
    const agent = new TestRecord().after({ type: 'launched', process, bypassesPermissions: false });
    expect(agent.after({ type: 'ended', by: 'exit', code: 3 }).saved).toMatchObject({ exitCode: 3, process });
    agent.after({ type: 'ended', by: 'stop' }, { type: 'processes-gone' });
    expect(agent.saved).toMatchObject({ stopped: true, exitCode: null, process: null });
    expect(agent.after({ type: 'starting', asked: true }).saved.stopped).toBe(false);
  });
});

describe('the account', () => {
  const seen = (marks): AgentEvent => ({ type: 'account-seen', marks });

  it('names what differs from the launch before, also after a new host has come up', () => {
    const agent = new TestRecord().after(seen({ KEY: 'a', PROFILE: 'b', SAME: 'c' }));
    expect(agent.record.account.change).toBeNull();
    agent.restored().after(seen({ KEY: 'x', SAME: 'c', URL: 'd' }));
    expect(agent.record.account.change).toBe('Its account may have changed: KEY differs, PROFILE is gone, URL is new.');
  });
});

describe('a failure', () => {
  const failed = () => new TestRecord().after({ type: 'failure-reported', reason: 'API Error' });

  it('outlives the host and the launch that nsq then makes by itself', () => {
    const agent = failed().restored().after({ type: 'starting', asked: false });
    expect(agent.record.failure).toEqual({ failed: true, failureReason: 'API Error' });
  });

  it.each([began(), { type: 'starting', asked: true }] as AgentEvent[])('ends with $type', (event) => {
    expect(failed().after(event).record.failure.failed).toBe(false);
  });
});

describe('a guest', () => {
  const guest = { kind: 'codex', program: 'codex', args: [], cwd: '/', wrapped: false, homeEnv: {} };
  const left: AgentEvent = { type: 'guest-left', problem: null };
  const withGuest = () => new TestRecord({ kind: 'shell', conversation: 'old' }).after({ type: 'guest-typed', guest });

  it('begins a conversation of its own, and is remembered until it leaves', () => {
    expect(withGuest().restored().info).toMatchObject({ kind: 'shell', cli: 'codex', conversation: null });
    expect(withGuest().after(left).restored().info.cli).toBeNull();
  });

  it.each([
    [1000, 'codex'],
    [60_000, null],
  ])('that left %i ms before the system shut down comes back as %s', (ms, cli) => {
    expect(withGuest().after(left).later(ms).after({ type: 'system-shutting-down' }).restored().info.cli).toBe(cli);
  });
});
