import type { CopyMode } from '../copy/copy-mode';
import type { Part } from './events';

interface Copy {
  /** By agent id. A pane stays in copy mode while the focus is elsewhere. */
  readonly modes: ReadonlyMap<string, CopyMode>;
  readonly lastCopied: string | null;
}

function keepModes(slice: Copy, keep: (id: string, mode: CopyMode) => boolean): Copy {
  const kept = [...slice.modes].filter(([id, mode]) => keep(id, mode));
  return kept.length === slice.modes.size ? slice : { ...slice, modes: new Map(kept) };
}

export const copy: Part<Copy> = {
  initial: { modes: new Map(), lastCopied: null },
  on(slice, event) {
    if (event.type === 'copy-mode-began') return { ...slice, modes: new Map(slice.modes).set(event.id, event.mode) };
    if (event.type === 'copy-mode-ended') return keepModes(slice, (_, mode) => mode !== event.mode);
    if (event.type === 'session-changed') return keepModes(slice, (id) => event.panes.includes(id));
    if (event.type === 'text-copied') return { ...slice, lastCopied: event.text };
    return slice;
  },
};
