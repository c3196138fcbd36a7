import { afterEach, describe, expect, it, vi } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { CLIS } from '../support/clis';
import { readRecording, type Traced } from './support/recording';
import { rig } from './support/rig';
import { statusesOf } from './support/scenario';
import { ALL_SCENARIOS } from './support/scenarios';

// Longer than any hold.
const AFTERMATH_MS = 5000;
// With no reports a status comes later, and whoever sends the next prompt has waited for it.
const BEFORE_PROMPT_MS = 1500;

const transcript = vi.hoisted(() => ({ add: null }));
vi.mock('../../lib/agents/transcript/json-tail', () => ({
  JsonTail: class {
    constructor({ onLine }) {
      // The first is that of the conversation.
      transcript.add ??= onLine;
    }
    keptAs() {
      return this;
    }
    async follow() {}
    async read() {}
    expectLines() {}
    expectPrompt() {}
  },
}));

// A real file would be read in real time, which a fake clock does not wait for.
vi.mock('../../lib/agents/files/settings-text', () => ({ settingsText: async () => '' }));

afterEach(() => void vi.useRealTimers());

/** What a driver saw in its pane. A screen is traced by its rows. */
function see(world, { rows, ...seen }: { rows?: string[] }) {
  Object.assign(world, seen, rows && { screen: rows.join('\n') });
}

async function replay(kind, events: Traced[]) {
  transcript.add = null;
  const { driver, summary, statuses, world } = await rig(kind);
  const senders = new Map<unknown, AbortController>();
  const errors = [];
  // A scenario may ask for what is refused, and that shows in the statuses. Any other error is the driver's fault.
  const start = (call) => void (async () => call())().catch((error) => error instanceof Refusal || errors.push(error));
  vi.useFakeTimers();
  let now = 0;
  for (const { at, type, args } of events) {
    // A driver that looks at its pane does so at other moments here, and whoever answers has waited for the request.
    const hasWaited = type === 'submit' || (type === 'answer' && events.some((event) => event.type === 'seen'));
    await vi.advanceTimersByTimeAsync(at - now + (hasWaited ? BEFORE_PROMPT_MS : 0));
    now = at;
    if (type === 'hook') {
      world.grants = args[2] as boolean;
      start(() => driver.hook(args[0], senders.set(args[1], new AbortController()).get(args[1]).signal));
    } else if (type === 'gone') senders.get(args[0])?.abort();
    else if (type === 'transcript') transcript.add?.(args[0]);
    else if (type === 'seen') see(world, args[0]);
    else if (type === 'answer') start(() => driver.answer(summary().requests[0], args[1] as never));
    else start(() => driver[type]?.(...args));
  }
  await vi.advanceTimersByTimeAsync(AFTERMATH_MS);
  expect(errors).toEqual([]);
  return statuses.slice(1);
}

// `NSQ_RECORD=1 npm run test:agents` records these anew.
describe.each(Object.values(CLIS))('what $name really sent', ({ name, kind }) => {
  const recording = readRecording(name);
  const scenarios = ALL_SCENARIOS.filter(({ impossible, unrecorded }) => !impossible?.[name] && !unrecorded);

  it.each(scenarios)('gives the statuses of $name', async (scenario) => {
    expect(await replay(kind, recording[scenario.name])).toEqual(statusesOf(scenario, name));
  });

  // OpenCode's reports are not heeded while its plugin is heard.
  if (kind === 'opencode') return;
  // Gemini CLI sends none. The customised home has its title off.
  if (kind === 'gemini') return;

  describe('with its reports left out', () => {
    it.each(scenarios)('gives the statuses of $name', async (scenario) => {
      const events = recording[scenario.name].filter(({ type }) => type !== 'report');
      expect(await replay(kind, events)).toEqual(statusesOf(scenario, name));
    });
  });
});
