import type { Appearance } from '../colours';
import type { Modes } from '../emulator/modes';

export const BUTTON = { left: 0, middle: 1, right: 2, none: 3, wheelUp: 64, wheelDown: 65 } as const;
export const MOUSE_MODIFIERS = 4 | 8 | 16;
export const MOUSE_MOTION = 32;

/** Columns and rows count from 0. `button` and `modifiers` are the bits of xterm's protocol. */
export interface Mouse {
  action: 'press' | 'release' | 'move';
  button: number;
  modifiers: number;
  x: number;
  y: number;
}

type MouseModes = Pick<Modes, 'mouseTracking' | 'mouseEncoding'>;

// The old encoding has one byte for a coordinate, and adds 33.
const MAX_BYTE_COORDINATE = 222;

export function isWheel(mouse: Mouse): boolean {
  return (mouse.button & 64) !== 0;
}

function isWanted(mouse: Mouse, tracking: MouseModes['mouseTracking']): boolean {
  switch (tracking) {
    case 'NONE':
      return false;
    case 'X10':
      return mouse.action === 'press' && !isWheel(mouse);
    case 'VT200':
      return mouse.action !== 'move';
    case 'DRAG':
      return mouse.action !== 'move' || mouse.button !== BUTTON.none;
    case 'ANY':
      return true;
  }
}

/** Null if the program has not asked for this event, or its encoding cannot hold it. */
export function encodeMouse(mouse: Mouse, modes: MouseModes, cell: Appearance['cellPixels']): Buffer | null {
  if (!isWanted(mouse, modes.mouseTracking)) return null;
  const { action, button, x, y } = mouse;
  const extra = (modes.mouseTracking === 'X10' ? 0 : mouse.modifiers) | (action === 'move' ? MOUSE_MOTION : 0);
  if (modes.mouseEncoding === 'DEFAULT') {
    if (Math.max(x, y) > MAX_BYTE_COORDINATE) return null;
    return Buffer.from([
      0x1b,
      0x5b,
      0x4d,
      32 + ((action === 'release' ? BUTTON.none : button) | extra),
      33 + x,
      33 + y,
    ]);
  }
  const place =
    modes.mouseEncoding === 'SGR'
      ? `${x + 1};${y + 1}`
      : `${Math.floor((x + 0.5) * cell.width)};${Math.floor((y + 0.5) * cell.height)}`;
  return Buffer.from(`\x1b[<${button | extra};${place}${action === 'release' ? 'm' : 'M'}`);
}
