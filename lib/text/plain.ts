/** The controls that reorder or break a line, as the inside of a character class. */
export const LINE_CONTROLS = String.raw`\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069`;
// C0 and C1 controls less tab and newline, and those.
const UNSAFE = new RegExp(String.raw`[\x00-\x08\x0b-\x1f\x7f-\x9f${LINE_CONTROLS}]`, 'g');

function spellOut(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
}

/** Text that is safe to print. Controls are spelled out, not dropped, so that a command cannot hide a part of itself. */
export function plainText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, spellOut);
}

/** `plainText` on one line, cut with an ellipsis if it is over `maxLength`. */
export function plainLine(text: string, maxLength = Infinity): string {
  const line = plainText(text)
    .replace(/[\t\n]+/g, ' ')
    .trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}
