import type { UserInput } from '../../protocol/keys';
import type { DriverCore } from './core';
import { carryOnAfterSuspend } from './suspension';

/** Follows what the user types to where it lands: the input box, or else a dialog. */
export function takeInput(core: DriverCore, input: UserInput, dialog?: { take(input: UserInput): void }): void {
  if (input.type === 'key' && input.key === 'C-z') return carryOnAfterSuspend(core.port, core.box);
  if (input.type === 'key' && input.text === null && input.key !== 'Enter') core.turns.allowInterrupt();
  if (core.silentStart.takes(input)) return;
  if (core.requests.dialogOpen || core.board.blocked) dialog?.take(input);
  else core.box.take(input);
}
