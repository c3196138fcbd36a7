// One hunk of a patch, as a patch of its own. The text is in Latin-1 here, so that every byte stays as it is.
const FILE_START = /\n(?=diff --git )/;
const HUNK_START = /\n(?=@@ )/;

const asShown = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

/** Without a rename or a change of mode, which belong to the file and to none of its hunks. */
function headerFor(header: string): string {
  if (/\n(new|deleted) file mode /.test(header)) return header;
  const name = header.slice(header.lastIndexOf('\n+++ ') + '\n+++ '.length);
  return `--- ${name}\n+++ ${name}`;
}

/** `file` is that file's first line in the patch, and `hunk` all the lines of the hunk. Null if the patch has no such. */
export function patchOfHunk(patch: Buffer, file: string, hunk: string): Buffer | null {
  for (const section of patch.toString('latin1').replace(/\n$/, '').split(FILE_START)) {
    if (asShown(section.split('\n', 1)[0] ?? '') !== file) continue;
    const [header = '', ...hunks] = section.split(HUNK_START);
    const found = hunks.find((each) => asShown(each) === hunk);
    if (found !== undefined) return Buffer.from(`${headerFor(header)}\n${found}\n`, 'latin1');
  }
  return null;
}
