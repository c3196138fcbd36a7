import { plainText } from './plain';

const COLOURS: [RegExp, number][] = [
  [/^(diff --git|--- (a\/|\/dev\/null|")|\+\+\+ (b\/|\/dev\/null|"))/, 1],
  [/^@@/, 36],
  [/^\+/, 32],
  [/^-/, 31],
];

/** A patch for reading: plain, and without the encoded content of binary files. */
export function plainDiff(patch: string): string {
  const files = patch.split(/^(?=diff --git )/m);
  return plainText(files.map((file) => file.replace(/\nGIT binary patch\n[^]*/, '\nBinary files differ\n')).join(''));
}

/** A patch for a pager: made plain first, so that the only control sequences in it are ours. */
export function colourDiff(patch: string): string {
  return plainDiff(patch).replace(/^.+$/gm, (line) => {
    const colour = COLOURS.find(([pattern]) => pattern.test(line))?.[1];
    return colour === undefined ? line : `\x1b[${colour}m${line}\x1b[m`;
  });
}
