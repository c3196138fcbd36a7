import type { Typing } from '../adapter';
import type { FileLane } from '../files/file-lane';
import type { Entry } from '../transcript/history';
import { JsonTail } from '../transcript/json-tail';
import type { DriverCore } from './core';
import { findInRecord } from './receipts';

/** Follows what the CLI adds to its record of the conversation. Its place is kept for the next host under `name`. */
export function followRecord(core: DriverCore, name: string, files: FileLane, take: (line: unknown) => void): JsonTail {
  return new JsonTail({
    scope: core.port.scope,
    files,
    isBusy: () => core.busy,
    onLine(line) {
      core.receipts.recordHeard();
      take(line);
    },
  }).keptAs(name, core.port);
}

/** Whether each prompt is in the CLI's record of its conversation. Null if there is none to read. */
export async function findPrompts(
  { port, spec }: DriverCore,
  typings: readonly Typing[],
  read: (conversation: string) => Promise<Entry[]>,
): Promise<boolean[] | null> {
  const conversation = port.summary().conversation ?? spec.conversation;
  const entries = conversation === null ? null : await read(conversation).catch(() => null);
  return entries && findInRecord(entries, typings);
}
