import { copy } from './copy';
import { dialogs } from './dialogs';
import type { Part, WorkspaceEvent } from './events';
import { focus } from './focus';
import { message } from './message';
import { popup } from './popup';
import { sidebar } from './sidebar';

/** A new feature is a file in this folder, and its name here. */
const PARTS = { focus, sidebar, dialogs, message, copy, popup };

export type WorkspaceState = { readonly [Name in keyof typeof PARTS]: (typeof PARTS)[Name]['initial'] };

function fromParts(sliceOf: (part: Part<unknown>, name: keyof WorkspaceState) => unknown): WorkspaceState {
  const names = Object.keys(PARTS) as (keyof WorkspaceState)[];
  return Object.fromEntries(names.map((name) => [name, sliceOf(PARTS[name], name)])) as WorkspaceState;
}

export const INITIAL_STATE = fromParts((part) => part.initial);

export function nextState(state: WorkspaceState, event: WorkspaceEvent): WorkspaceState {
  return fromParts((part, name) => part.on(state[name], event));
}
