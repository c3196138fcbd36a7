import { readFileSync } from 'node:fs';

export const AGENT_RECORDINGS = ['claude', 'codex', 'opencode'] as const;
export const RECORDINGS = [...AGENT_RECORDINGS, 'vim', 'less', 'top'] as const;

export interface Recording {
  cols: number;
  rows: number;
  /** Each read from the program, with the seconds since it started. */
  reads: { at: number; text: string }[];
}

/** The files are asciicast version 2. `npm run record` makes them anew. */
export function recording(name: (typeof RECORDINGS)[number]): Recording {
  const lines = readFileSync(`spec/recordings/${name}.cast`, 'utf8').trimEnd().split('\n');
  const [{ width, height }, ...events] = lines.map((line) => JSON.parse(line));
  return { cols: width, rows: height, reads: events.map(([at, , text]) => ({ at, text })) };
}
