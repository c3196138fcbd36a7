import { plainText } from './plain';

const COLOURS: [RegExp, number][] = [
  [/^(diff --git|--- (a\/|\/dev\/null|")|\+\+\+ (b\/|\/dev\/null|"))/, 1],
  [/^@@/, 36],
  [/^\+/, 32],
  [/^-/, 31],
];

/** A patch for a pager: made plain first, so that the only control sequences in it are ours. */
export function colourDiff(patch: string): string {
  return plainText(patch).replace(/^.+$/gm, (line) => {
    const colour = COLOURS.find(([pattern]) => pattern.test(line))?.[1];
    return colour === undefined ? line : `\x1b[${colour}m${line}\x1b[m`;
  });
}
