// The record has all the calls of a response at once, and only the screen tells which of them a dialog is for, and which
// choices it offers. What a request says comes from the record.

export const compact = (text: string): string => text.replace(/\s+/g, '');

export interface ShownDialog {
  /** The tool and what it is to do, as far as one row has room. Null if the top of the dialog is cut off. */
  heading: string | null;
  /** "2 of 3", where a response has several calls. */
  place: string;
  /** The command or the diff, without spaces. */
  body: string;
  choices: { key: string; label: string; isCurrent: boolean }[];
}

const OWN_HEADINGS = /^(?:Answer Questions|Ready to start implementation\?)/;
const PLACE = /\s+(\d+ of \d+)$/;

/** The rows of the last frame that starts at the left edge, where nothing that an agent says does. */
export function dialogRows(screen: string): string[] {
  const rows = screen.split('\n');
  const end = rows.findLastIndex((row) => row.startsWith('╰'));
  const above = rows.slice(0, Math.max(end, 0));
  return rows.slice(above.findLastIndex((row) => !/^[│├]/.test(row)) + 1, end + 1);
}

/** Null if the frame is no dialog of a tool, or has not been drawn whole. */
export function parseDialog(rows: string[]): ShownDialog | null {
  const texts = rows.slice(0, -1).map((row) => row.replace(/^│|│\s*$/g, '').trim());
  const top = texts.slice(0, 4);
  const heading = top.find((text) => OWN_HEADINGS.test(text) || text.startsWith('? '));
  const choices = texts.flatMap((text) => {
    const [, mark, key, label] = /^(● +)?(\d)\. +(.+)/.exec(text) ?? [];
    return key && label ? [{ key, label, isCurrent: mark !== undefined }] : [];
  });
  const takesText = texts.some((text) => text.startsWith('Enter to '));
  if (!takesText && !choices.some(({ label }) => label === 'Allow once')) return null;
  return {
    heading: heading?.replace(PLACE, '').replace(/^\? +/, '') ?? null,
    place: top.map((text) => PLACE.exec(text)?.[1]).find(Boolean) ?? '',
    body: compact(
      texts
        .filter((text) => text.startsWith('│'))
        .join('')
        .replaceAll('│', ''),
    ),
    // A numbered list in a plan comes before them.
    choices: choices.slice(choices.findLastIndex(({ key }) => key === '1')),
  };
}
