import { ANSI, COLOUR_MODE, INDEXED, RGB } from './cells';

export type ColourDepth = 'none' | 16 | 256 | 'true';

const ANSI_RGB = [
  0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000, 0x00ff00,
  0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];
const CUBE_LEVELS = [0, 95, 135, 175, 215, 255];

const channels = (rgb: number): [number, number, number] => [(rgb >> 16) & 255, (rgb >> 8) & 255, rgb & 255];

/** The usual colour of a palette entry, as 0xRRGGBB. */
export function paletteRgb(index: number): number {
  if (index < 16) return ANSI_RGB[index]!;
  if (index >= 232) return (8 + (index - 232) * 10) * 0x010101;
  const level = (place: number): number => CUBE_LEVELS[Math.floor((index - 16) / place) % 6]!;
  return (level(36) << 16) | (level(6) << 8) | level(1);
}

function nearest(rgb: number, candidates: number[]): number {
  const wanted = channels(rgb);
  const distance = (index: number): number =>
    channels(paletteRgb(index)).reduce((sum, value, channel) => sum + (value - wanted[channel]!) ** 2, 0);
  return candidates.reduce((best, index) => (distance(index) < distance(best) ? index : best));
}

function nearestOf256(rgb: number): number {
  const [red, green, blue] = channels(rgb);
  const step = (value: number): number => (value < 48 ? 0 : value < 115 ? 1 : Math.floor((value - 35) / 40));
  const grey = Math.min(23, Math.max(0, Math.round(((red + green + blue) / 3 - 8) / 10)));
  return nearest(rgb, [16 + 36 * step(red) + 6 * step(green) + step(blue), 232 + grey]);
}

/** The nearest colour that a terminal of this depth has. */
export function reduceColour(colour: number, depth: ColourDepth): number {
  const mode = colour & COLOUR_MODE;
  if (mode === 0 || depth === 'none') return 0;
  if (mode === ANSI || depth === 'true') return colour;
  if (depth === 256) return mode === RGB ? INDEXED | nearestOf256(colour) : colour;
  if (mode === INDEXED && (colour & 255) < 16) return ANSI | (colour & 15);
  return ANSI | nearest(mode === RGB ? colour : paletteRgb(colour & 255), [...ANSI_RGB.keys()]);
}

export function isLight(rgb: number): boolean {
  const [red, green, blue] = channels(rgb);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 128;
}

/** As a terminal reports a colour: `rgb:ffff/8080/0000`. */
export function colourSpec(rgb: number): string {
  return `rgb:${channels(rgb)
    .map((value) => (value * 0x101).toString(16).padStart(4, '0'))
    .join('/')}`;
}

export function parseColourSpec(spec: string): number | null {
  const parts = /^rgba?:([\da-f]{1,4})\/([\da-f]{1,4})\/([\da-f]{1,4})/i.exec(spec)?.slice(1);
  return (
    parts?.reduce((rgb, hex) => (rgb << 8) | Math.round((parseInt(hex, 16) * 255) / (16 ** hex.length - 1)), 0) ?? null
  );
}

/** What a program may ask about the user's terminal. Colours are 0xRRGGBB. */
export interface Appearance {
  foreground: number;
  background: number;
  /** The entries that the terminal has reported. */
  palette: Record<number, number>;
  cellPixels: { width: number; height: number };
}

export const DEFAULT_APPEARANCE: Appearance = {
  foreground: 0xe5e5e5,
  background: 0x000000,
  palette: {},
  cellPixels: { width: 8, height: 16 },
};
