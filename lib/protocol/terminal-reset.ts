/** Undoes every mode that the UI may set. It does no harm to a terminal that has none of them. */
export const TERMINAL_RESET = [
  '\x18', // Cancels a sequence that was cut short.
  '\x1b[?2026l', // Synchronized output.
  '\x1b[<u\x1b[>4m', // The kitty keyboard and modifyOtherKeys.
  '\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l', // The mouse.
  '\x1b[?2004l\x1b[?1004l\x1b[?2031l', // Pastes, focus, colour scheme.
  '\x1b]8;;\x1b\\\x1b[m', // Link and style.
  '\x1b7\x1b[r\x1b8\x1b[?7h', // The scroll region, which moves the cursor, and wrapping.
  '\x1b[0 q\x1b[?25h', // The cursor.
  '\x1b[?1049l\x1b[23;2t', // The alternate screen and the title.
].join('');

/**
 * For a terminal that may have had the reset already, or may have lost it with the backlog of a slow line. It pops no
 * stack, since that would now be the shell's.
 */
export const REPEATED_RESET = TERMINAL_RESET.replace('\x1b[<u', '').replace('\x1b[23;2t', '');
