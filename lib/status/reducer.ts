import type { Fact, Reported } from './facts';
import type { Request, Summary } from './types';

// A duplicate follows its original closely, so only the latest ids can come again.
const REMEMBERED_CLOSED_REQUESTS = 256;

type Kept =
  'heard' | 'ready' | 'bypassing' | 'notice' | 'guest' | 'conversation' | 'transcript' | 'lastMessage' | 'exitCode';

export interface State extends Readonly<Pick<Summary, Kept>> {
  readonly turn: 'idle' | 'working' | 'finished' | 'failed';
  readonly error: string | null;
  /** The program's last report. `working` outlasts a hook that says otherwise. */
  readonly reported: Reported;
  readonly covered: boolean;
  readonly prompt: 'none' | 'sent' | 'queued';
  readonly backgroundTasks: number;
  readonly open: readonly Request[];
  readonly presumed: readonly string[];
  readonly closed: readonly string[];
}

export function initialState(): State {
  return {
    turn: 'idle',
    error: null,
    reported: 'idle',
    covered: false,
    prompt: 'none',
    backgroundTasks: 0,
    open: [],
    presumed: [],
    closed: [],
    heard: false,
    bypassing: false,
    ready: false,
    notice: null,
    guest: null,
    conversation: null,
    transcript: null,
    lastMessage: null,
    exitCode: null,
  };
}

const isRunning = (state: State): boolean => state.reported === 'working' || state.turn === 'working';
const isOpen = (state: State, id: string): boolean => state.open.some((request) => request.id === id);
const without = (ids: readonly string[], id: string): string[] => ids.filter((other) => other !== id);

function startTurn(state: State): State {
  const lastMessage = isRunning(state) ? state.lastMessage : null;
  return { ...state, turn: 'working', error: null, prompt: 'none', lastMessage };
}

/**
 * Reports are in order among themselves, but race with hooks. So only a change from one report to the next counts: a
 * late "idle" cannot end the turn that a hook has just begun.
 */
function applyReport(state: State, reported: Reported, text: string | null): State {
  if (reported === state.reported) return state;
  if (reported === 'working') return { ...startTurn(state), reported };
  const rested = { ...state, reported };
  const endsTurn = state.reported === 'working';
  // An outcome with no turn before it is news only to an idle agent.
  if (!endsTurn && (reported === 'idle' || state.turn !== 'idle')) return rested;
  if (reported === 'error') return { ...rested, turn: 'failed', error: state.error ?? text };
  if (endsTurn && state.turn !== 'working') return rested;
  return { ...rested, turn: reported === 'done' ? 'finished' : 'idle' };
}

export function reduce(state: State, fact: Fact): State {
  if (state.exitCode !== null) return state;
  switch (fact.type) {
    case 'heard':
      return { ...state, heard: true };
    case 'ready':
      return { ...state, heard: true, ready: true };
    case 'input-covered':
      return { ...state, covered: fact.covered };
    case 'turn-expected':
      return { ...state, prompt: isRunning(state) || state.prompt === 'queued' ? 'queued' : 'sent' };
    case 'prompt-queued':
      return { ...state, prompt: 'queued' };
    case 'expectation-lapsed':
      return { ...state, prompt: 'none' };
    case 'turn-started':
      return startTurn(state);
    case 'message':
      return { ...state, lastMessage: fact.text };
    case 'turn-ended':
      return state.turn === 'working' ? { ...state, turn: 'finished' } : state;
    case 'turn-failed':
      return { ...state, turn: 'failed', error: fact.error ?? state.error };
    case 'turn-interrupted':
      return state.turn === 'working' ? { ...state, turn: 'idle' } : state;
    case 'turn-dismissed':
      return { ...state, turn: 'idle' };
    case 'reported':
      return applyReport(state, fact.state, fact.text);
    case 'request-opened':
      if (isOpen(state, fact.request.id) || state.closed.includes(fact.request.id)) return state;
      return { ...state, open: [...state.open, fact.request] };
    case 'answer-presumed':
      return isOpen(state, fact.id) ? { ...state, presumed: [...without(state.presumed, fact.id), fact.id] } : state;
    case 'answer-unconfirmed':
      return { ...state, presumed: without(state.presumed, fact.id) };
    case 'request-closed':
      return {
        ...state,
        open: state.open.filter(({ id }) => id !== fact.id),
        presumed: without(state.presumed, fact.id),
        closed: [...without(state.closed, fact.id), fact.id].slice(-REMEMBERED_CLOSED_REQUESTS),
      };
    case 'background-changed':
      return { ...state, backgroundTasks: fact.tasks };
    case 'conversation-changed':
      return { ...state, conversation: fact.conversation, transcript: fact.transcript };
    case 'interrupt-confirmed':
    case 'conversation-lost':
    case 'model-changed':
    case 'mode-changed':
    case 'folder-changed':
      return state;
    case 'bypass-changed':
      return { ...state, bypassing: fact.bypassing };
    case 'notice':
      return { ...state, notice: fact.text };
    case 'guest-changed':
      return { ...state, guest: fact.guest, turn: 'idle', error: null, reported: 'idle' };
    case 'exited':
      return { ...state, exitCode: fact.code, ready: false, reported: 'idle', turn: 'idle', prompt: 'none', open: [] };
  }
}

function statusOf(state: State, requests: Request[]): Pick<Summary, 'status' | 'detail'> {
  if (state.exitCode !== null) return { status: 'exited', detail: null };
  if (requests[0]) return { status: 'needs-you', detail: requests[0].text };
  if (isRunning(state) || state.open.length > 0 || state.prompt === 'queued')
    return { status: 'working', detail: null };
  if (state.turn === 'failed') return { status: 'failed', detail: state.error };
  return { status: state.backgroundTasks > 0 ? 'working' : state.turn, detail: null };
}

export function summarize(state: State): Summary {
  const { heard, bypassing, notice, guest, conversation, transcript, lastMessage, exitCode } = state;
  const requests = state.open.filter(({ id }) => !state.presumed.includes(id));
  return {
    ...statusOf(state, requests),
    requests,
    ready: state.ready && !state.covered && state.open.length === 0,
    turnExpected: state.prompt !== 'none',
    turnRunning: isRunning(state),
    heard,
    bypassing,
    notice,
    guest,
    conversation,
    transcript,
    lastMessage,
    exitCode,
  };
}
