import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DriverPort, LaunchSpec } from '../../../lib/agents/adapter';
import { adapterOf } from '../../../lib/agents/registry';
import { isBuiltInKind } from '../../../lib/protocol/clis';
import { initialState, reduce, summarize } from '../../../lib/status/reducer';
import { scratchFolder, testScope } from '../../support/scratch';

/** A launch of a stand-in that only tells its version. */
export function launchSpec({
  version = '999.0.0',
  ...overrides
}: Partial<LaunchSpec> & { version?: string } = {}): LaunchSpec {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'cli'), `#!/bin/sh\necho ${version}\n`, { mode: 0o700 });
  return {
    command: [join(folder, 'cli')],
    args: [],
    cwd: folder,
    env: { PATH: '/usr/bin:/bin', HOME: folder },
    model: null,
    prompt: null,
    conversation: null,
    transcript: null,
    folder: null,
    argumentsUsed: false,
    dangerous: false,
    dangerousRevoked: false,
    layer: join(folder, 'layer'),
    listen: async () => ({ url: 'http://127.0.0.1:1/hooks/1', secret: 'made-up-secret' }),
    withoutLayer: false,
    silenceMs: 2500,
    ...overrides,
  };
}

/** A driver with no process behind it. `inherited` is one of the `notes` of an earlier one. */
export async function rig(kind: string, overrides: Parameters<typeof launchSpec>[0] = {}, inherited = new Map()) {
  let state = initialState();
  const seen = { statuses: ['idle'], typed: [], settled: [], wrote: [], readings: [] };
  const world = { grants: false, screen: '', line: '>', hiddenLine: ' > ', note: null };
  const [kept, notes] = [new Map(), []];
  const port: DriverPort = {
    keep(name, stateOf) {
      kept.set(name, stateOf);
      return inherited.get(name);
    },
    save: () => notes.push(structuredClone(new Map([...kept].map(([name, stateOf]) => [name, stateOf()])))),
    scope: testScope(),
    emit(fact) {
      state = reduce(state, fact);
      // As in the session, facts that are emitted together show as one change.
      queueMicrotask(() => {
        const { status } = summarize(state);
        if (status !== seen.statuses.at(-1)) seen.statuses.push(status);
      });
    },
    metered: (reading) => seen.readings.push(reading),
    summary: () => summarize(state),
    write: (data) => seen.typed.push(data),
    press: (key) => seen.typed.push(key),
    screenText: () => world.screen,
    lineBeforeCursor: () => world.line,
    lineAfterCursor: () => '',
    lineBeforeHiddenCursor: () => world.hiddenLine,
    isInLineMode: async () => false,
    takesPastes: () => true,
    grantsPermissions: () => world.grants,
    settled: ({ text }, settlement) => seen.settled.push({ text, ...settlement }),
    wrote: (files) => seen.wrote.push(files),
    note: () => world.note,
    noteTold: () => (world.note = null),
    pid: () => null,
  };
  const driver = (await adapterOf({ kind, configured: !isBuiltInKind(kind) }).prepare(launchSpec(overrides))).drive(
    port,
  );
  return {
    ...seen,
    world,
    notes,
    save: port.save,
    driver,
    summary: port.summary,
    scope: port.scope,
    hook: (payload: object, gone = new AbortController().signal) => driver.hook(payload, gone),
    key: (key: string) => driver.input({ type: 'key', key, text: key.length === 1 ? key : null }),
  };
}
