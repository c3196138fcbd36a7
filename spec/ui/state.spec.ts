import { describe, expect, it } from 'vitest';
import { copy } from '../../lib/ui/state/copy';
import { dialogs } from '../../lib/ui/state/dialogs';
import { focus } from '../../lib/ui/state/focus';
import { message, shownForMs } from '../../lib/ui/state/message';
import { popup } from '../../lib/ui/state/popup';
import { sidebar } from '../../lib/ui/state/sidebar';
import { INITIAL_STATE, nextState } from '../../lib/ui/state/workspace-state';

/** Each slice is frozen before the part gets it, so a part that writes to one throws. */
const after = (part, ...events) => events.reduce((slice, event) => part.on(Object.freeze(slice), event), part.initial);

const session = (fields = {}) => ({
  type: 'session-changed',
  agents: [],
  panes: ['api', 'docs', 'web'],
  visible: ['api', 'docs', 'web'],
  entrance: 'api',
  readOnly: false,
  isLastUsed: true,
  ...fields,
});
const select = (id: string) => ({ type: 'agent-selected', id });
const ENTER = { type: 'pane-entered' };
const LEADER = { type: 'leader-pressed' };
const SIDEBAR = { type: 'sidebar-entered' };
const ACTION_KEY = { type: 'action-key-pressed' };

describe('the focus', () => {
  it.each([
    ['starts where the active tab opens', [], 'api'],
    ['stays on a pane in sight', [select('docs'), session()], 'docs'],
    ['leaves a pane that is out of sight', [select('docs'), session({ visible: ['api'] })], 'api'],
    ['is nowhere without panes', [session({ panes: [], visible: [], entrance: null })], null],
    [
      'stays on it in a terminal that was not last used',
      [select('docs'), session({ visible: ['api'], isLastUsed: false })],
      'docs',
    ],
    ['leaves a pane that is gone', [select('docs'), session({ panes: ['api'], isLastUsed: false })], 'api'],
    ['may look around, if read-only', [select('docs'), session({ readOnly: true, visible: ['api'] })], 'docs'],
    ['goes along with the others, if read-only', [select('docs'), session({ readOnly: true, entrance: 'web' })], 'web'],
  ])('%s', (_, events, id) => {
    expect(after(focus, session(), ...events).id).toBe(id);
  });

  it.each([
    ['the leader', [LEADER], 'leader'],
    ['the leader twice', [LEADER, LEADER], 'pane'],
    ['the leader and an action', [LEADER, ACTION_KEY], 'pane'],
    ['an action in the sidebar', [SIDEBAR, ACTION_KEY], 'sidebar'],
    ['the leader in the sidebar', [SIDEBAR, LEADER], 'leader'],
  ])('has its mode after %s', (_, events, mode) => {
    expect(after(focus, session(), ...events).mode).toBe(mode);
  });

  it('remembers the pane that was entered before, and none that was only passed over', () => {
    const events = [session(), SIDEBAR, select('docs'), select('web'), ENTER];
    expect(after(focus, ...events).previous).toBe('api');
    expect(after(focus, ...events, ENTER).previous).toBe('api');
    expect(after(focus, ...events, select('api'), ENTER).previous).toBe('web');
  });

  it('knows whether the terminal has the focus', () => {
    expect(after(focus).terminalFocused).toBe(true);
    expect(after(focus, { type: 'terminal-focus-changed', focused: false }).terminalFocused).toBe(false);
  });
});

it('dialogs stack, and one can close from under another', () => {
  const opened = ['inbox', 'confirm'].map((dialog) => ({ type: 'dialog-opened', dialog }));
  const closed = { type: 'dialog-closed', dialog: 'inbox' };
  expect(after(dialogs, ...opened)).toEqual(['inbox', 'confirm']);
  expect(after(dialogs, ...opened, closed, closed)).toEqual(['confirm']);
});

it('a message stays until the next, the leader or its time, which is longer for an error', () => {
  const saved = { type: 'message-shown', text: 'Saved.', isError: false };
  const failed = { type: 'message-shown', text: 'Failed.', isError: true };
  expect(after(message, saved, failed, session(), ENTER)).toEqual({ text: 'Failed.', isError: true });
  expect([after(message, saved, LEADER), after(message, saved, { type: 'message-cleared' })]).toEqual([null, null]);
  expect(shownForMs(failed)).toBeGreaterThan(shownForMs(saved));
});

it('a copy mode lasts until it is left or its pane is gone, and what was copied outlives it', () => {
  const events = [
    { type: 'copy-mode-began', id: 'api', mode: 'first' },
    { type: 'copy-mode-began', id: 'docs', mode: 'second' },
    { type: 'text-copied', text: 'npm test' },
  ];
  const open = (...more) => [...after(copy, ...events, ...more).modes.keys()];
  expect(open(select('web'), session())).toEqual(['api', 'docs']);
  expect(open({ type: 'copy-mode-ended', mode: 'first' })).toEqual(['docs']);
  expect(open(session({ panes: ['api'] }))).toEqual(['api']);
  expect(after(copy, ...events, session({ panes: [] })).lastCopied).toBe('npm test');
  expect(copy.initial.modes.size).toBe(0);
});

it('the sidebar keeps each repository together, and can be hidden', () => {
  const agents = ['/shop', null, '/shop'].map((repository, id) => ({ id, repository }));
  const toggled = { type: 'sidebar-toggled' };
  expect(after(sidebar, toggled, session({ agents }))).toEqual({
    agents: [agents[0], agents[2], agents[1]],
    hidden: true,
    filter: '',
  });
  expect(after(sidebar, toggled, toggled).hidden).toBe(false);
});

it('a popup takes the place of the last, and closes', () => {
  const opened = ['diff', 'history'].map((title) => ({ type: 'popup-opened', pane: title, title }));
  expect(after(popup, ...opened)).toEqual({ pane: 'history', title: 'history' });
  expect(after(popup, ...opened, { type: 'popup-closed' })).toBeNull();
});

it('every part hears an event, and the others keep their slices', () => {
  const before = nextState(INITIAL_STATE, { type: 'message-shown', text: 'Saved.', isError: false });
  const state = nextState(before, { type: 'leader-pressed' });
  expect(Object.keys(state).filter((name) => state[name] !== before[name])).toEqual(['focus', 'message']);
});
