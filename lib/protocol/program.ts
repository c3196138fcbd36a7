export type Environment = Record<string, string>;

/** A process to start, through no shell. */
export interface Program {
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
}

export interface Size {
  cols: number;
  rows: number;
}

/** Who asks: a shell command or an attached terminal. Its environment stays in memory. */
export interface Caller {
  env: Environment;
  cwd: string;
}
