/** A pid is used again, so a process is known by its start too. */
export interface ProcessId {
  pid: number;
  start: string;
}

export interface ProcessEntry extends ProcessId {
  parent: number;
  /** Its session where the system tells that, else its process group. */
  leader: number;
}

/** Living processes only: a zombie has ended. */
export interface ProcessTable {
  one(pid: number): ProcessEntry | null;
  all(): Promise<ProcessEntry[]>;
  /** The value that each process with this variable was started with. */
  withVariable(name: string): Promise<Map<number, string>>;
  folderOf(pid: number): Promise<string | null>;
  /** The process group that has its terminal. */
  foregroundOf(pid: number): Promise<number | null>;
}
