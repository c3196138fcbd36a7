import { readFileSync, renameSync } from 'node:fs';
import { basename } from 'node:path';
import { codeOf, messageOf, Refusal } from '../errors/refusal';
import type { SessionPaths } from '../protocol/paths';
import { parseWithTexts } from './long-texts';
import { FORMAT, type SavedState, savedState } from './state';

export interface Loaded {
  state: SavedState;
  /** Files that could not be used. */
  damaged: string[];
  /** What to tell the user about them. */
  warning: string | null;
}

function readOne(file: string, texts: string): SavedState | 'missing' | 'damaged' {
  let json: unknown;
  try {
    json = parseWithTexts(readFileSync(file, 'utf8').replace(/^\ufeff/, ''), texts);
  } catch (error) {
    if (error instanceof SyntaxError) return 'damaged';
    if (codeOf(error) === 'ENOENT') return 'missing';
    throw new Refusal(
      'unreadable-file',
      `The saved session cannot be read: ${messageOf(error)}. Fix that file, or move it away.`,
    );
  }
  const version = typeof json === 'object' && json !== null && 'version' in json ? json.version : null;
  if (typeof version === 'number' && version > FORMAT) {
    throw new Refusal(
      'newer-format',
      `${file} was saved by a newer nsq (format ${version}; this one reads ${FORMAT}), and is left alone. ` +
        'Upgrade nsq, or use another session with --session.',
    );
  }
  return savedState.safeParse(json).data ?? 'damaged';
}

/** The newest good state. Changes nothing on disk. */
export function readState(paths: SessionPaths): Loaded {
  const damaged: string[] = [];
  for (const file of [paths.state, paths.previousState]) {
    const state = readOne(file, paths.texts);
    if (state === 'damaged') damaged.push(file);
    if (typeof state === 'string') continue;
    if (damaged.length === 0) return { state, damaged, warning: null };
    // Whatever ran after this copy was written is unknown, so it does not count as clean.
    return {
      state: { ...state, clean: false },
      damaged,
      warning: 'The saved session was damaged, so the last good copy is used.',
    };
  }
  const clean = damaged.length === 0;
  const warning = clean ? null : 'The saved session was damaged and has no good copy, so it starts empty.';
  return { state: { version: FORMAT, clean, agents: [], layout: null }, damaged, warning };
}

/** As `readState`, and moves damaged files aside so that the next save cannot overwrite them. */
export function recoverState(paths: SessionPaths): Loaded {
  const loaded = readState(paths);
  const stamp = new Date().toISOString().replace(/[:.]/g, '-');
  const kept = loaded.damaged.map((file) => {
    const aside = `${file}.corrupt-${stamp}`;
    renameSync(file, aside);
    return basename(aside);
  });
  return {
    ...loaded,
    warning: loaded.warning && `${loaded.warning} It is kept as ${kept.join(' and ')} in ${paths.folder}.`,
  };
}
