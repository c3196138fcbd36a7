/** A pid is used again, so a process is known by its start too. */
export interface ProcessId {
  pid: number;
  start: string;
}

export interface ProcessEntry extends ProcessId {
  /** The start of its program's name, as the system keeps it. */
  name: string;
  parent: number;
  group: number;
  /** Its session where the system tells that, else its process group. */
  leader: number;
}

/** Living processes only: a zombie has ended. */
export interface ProcessTable {
  some(pids: number[]): Promise<ProcessEntry[]>;
  all(): Promise<ProcessEntry[]>;
  /** Those of these variables that each process was started with. */
  variables(names: string[]): Promise<Map<number, Partial<Record<string, string>>>>;
  /** The bytes that each has in memory. */
  memoryOf(pids: number[]): Promise<Map<number, number>>;
  folderOf(pid: number): Promise<string | null>;
  /** The folder of each process that lets it be read. */
  folders(): Promise<Map<number, string>>;
  /** Differs between two processes of which one has been put in a sandbox, as far as the system tells. */
  confinementOf(pid: number): Promise<string>;
  /** The process group that has its terminal. */
  foregroundOf(pid: number): Promise<number | null>;
}
