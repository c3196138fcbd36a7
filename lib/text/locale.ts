/** Whether a terminal with this environment reads UTF-8. */
export function usesUtf8({ LC_ALL, LC_CTYPE, LANG }: Partial<Record<string, string>>): boolean {
  const locale = LC_ALL || LC_CTYPE || LANG || '';
  // Some locales, such as en_IN, are UTF-8 and do not say so. With none, as in most containers, the terminal is still a modern one.
  return /utf-?8/i.test(locale) || !/^(C|POSIX)$|\.|@euro/.test(locale);
}
