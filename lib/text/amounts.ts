const SCALES = [
  [1e9, 'B'],
  [1e6, 'M'],
  [1e3, 'k'],
] as const;

/** "950", "12.3k", "1.25M". */
export function tokensText(tokens: number): string {
  const near = Number(tokens.toPrecision(3));
  const [scale, letter] = SCALES.find(([each]) => near >= each) ?? [1, ''];
  return `${Number((near / scale).toPrecision(3))}${letter}`;
}

export function dollarsText(dollars: number): string {
  return `$${dollars > 0 && dollars < 0.01 ? dollars.toPrecision(2) : dollars.toFixed(2)}`;
}

export function memoryText(bytes: number): string {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.round(bytes / 1e6)} MB`;
}
