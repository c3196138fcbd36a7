/** The size of this process's terminal. One that reports none, such as a serial line, counts as 80x24. */
export function windowSize(): { cols: number; rows: number } {
  return { cols: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}
