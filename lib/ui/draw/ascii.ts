const LOOK_ALIKES: Record<string, string> = {
  '-': '─–—╌┄',
  '=': '━═',
  '|': '│┃║▏▕',
  '>': '▌›❯→▶▸»',
  '<': '‹←◀«',
  '^': '↑▲',
  v: '↓▼',
  '*': '•●⏺✻✽✶✳◐',
  o: '○◯',
  '@': '↻',
  '!': '◆⚠',
  x: '✗✘×⊘',
  '#': '■█▓▒░',
  _: '□',
  '~': '…',
  '.': '·',
  "'": '‘’',
  '"': '“”',
  '+': '✓✔',
  ' ': '\xa0',
};
const STAND_INS = new Map(
  Object.entries(LOOK_ALIKES).flatMap(([plain, all]) => [...all].map((one) => [one, plain] as const)),
);

/** What a terminal without UTF-8 shows for a cell, in as many columns. */
export function asciiStandIn(text: string, width: number): string {
  const [first = ' '] = text;
  const letter = /^[ -~]/.exec(first.normalize('NFD'))?.[0];
  const corner = first >= '\u2500' && first < '\u2580' ? '+' : undefined;
  return (STAND_INS.get(first) ?? corner ?? letter ?? '?').padEnd(width);
}
