/** A colour of the 256, for a dark and for a light background. */
type Shade = readonly [dark: number, light: number];

interface Look {
  colour?: Shade;
  bold?: true;
  /** It stands out even on a terminal with no colours. */
  inverse?: true;
  underline?: true;
}

const ACCENT: Shade = [75, 26];
const AMBER: Shade = [214, 130];
const GREEN: Shade = [114, 28];
const RED: Shade = [203, 160];
const GREY: Shade = [246, 242];

const LOOKS = {
  plain: {},
  strong: { bold: true },
  muted: { colour: GREY },
  heading: { colour: GREY, bold: true },
  border: { colour: [240, 248] },
  accent: { colour: ACCENT },
  key: { colour: ACCENT, bold: true },
  badge: { colour: ACCENT, bold: true, inverse: true },
  quietBadge: { colour: GREY, inverse: true },
  busy: { colour: [80, 30] },
  good: { colour: GREEN },
  attention: { colour: AMBER },
  urgent: { colour: AMBER, bold: true },
  alarm: { colour: AMBER, bold: true, inverse: true },
  bad: { colour: RED },
  badBadge: { colour: RED, inverse: true },
  danger: { colour: RED, bold: true },
  addedWord: { colour: GREEN, inverse: true },
  removedWord: { colour: RED, inverse: true },
  field: { underline: true },
} satisfies Record<string, Look>;

const SELECTED_BACKGROUND: Shade = [236, 254];

export type Role = keyof typeof LOOKS;

/** As blessed takes a style. A colour of -1 is the terminal's own. */
interface BlessedStyle {
  fg: number;
  bg: number;
  bold?: boolean;
  inverse?: boolean;
  underline?: boolean;
}

export function styleOf(role: Role, selected: boolean, light: boolean): BlessedStyle {
  const { colour, ...flags }: Look = LOOKS[role];
  const shade = light ? 1 : 0;
  return { ...flags, fg: colour?.[shade] ?? -1, bg: selected && !flags.inverse ? SELECTED_BACKGROUND[shade] : -1 };
}
