/** One word for a POSIX shell, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command of the config or the project's file, as it was written there. */
export function commandText(words: readonly string[]): string {
  const [shell, flag, line] = words;
  const isLine = words.length === 3 && shell === '/bin/sh' && flag === '-c';
  return isLine && line ? line : words.map(shellWord).join(' ');
}
