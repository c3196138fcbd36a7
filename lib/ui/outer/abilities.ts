import type { ColourDepth } from '../../panes/colours';
import type { Environment } from '../../protocol/program';
import { usesUtf8 } from '../../text/locale';
import type { Abilities } from '../draw/writer';

/** Terminals that print the queries and modes that they do not know. */
export function isBasic({ TERM = '' }: Environment): boolean {
  return /^(linux|vt\d|dumb|ansi|cons\d)/.test(TERM);
}

function depthOf({ TERM = '', COLORTERM = '', TMUX }: Environment): ColourDepth {
  // tmux takes any colour, and brings it down to what its own terminal has.
  if (/^(truecolor|24bit)$/i.test(COLORTERM) || TMUX) return 'true';
  if (/direct|truecolor|kitty|ghostty|alacritty|wezterm|foot|contour|iterm/i.test(TERM)) return 'true';
  if (TERM.includes('256')) return 256;
  return /^(vt\d|dumb)|-m(ono)?$/.test(TERM) ? 'none' : 16;
}

/** What the environment tells. The terminal's replies may add to it. */
export function abilitiesOf(env: Environment): Abilities {
  const colours = depthOf(env);
  return {
    colours,
    decorations: colours === 'true',
    unicode: usesUtf8(env),
    synchronizedOutput: false,
  };
}

/** rxvt and Konsole name the background's palette entry. */
export function hintsLightBackground({ COLORFGBG = '' }: Environment): boolean {
  return /;(7|15)$/.test(COLORFGBG);
}
