import { setTimeout as delay } from 'node:timers/promises';
import { LEADER, type UserTerminal } from '../../spec/support/user-terminal';

const PATIENCE_MS = 120_000;

/** Keys, what the screen then shows, and the picture to take of it. */
type Stop = [keys: string, shown: RegExp[], picture?: string];

const TOUR: Stop[] = [
  // One agent in each state that matters, and enough of the third's answer to fill its pane.
  [
    '',
    [
      /wants to run/,
      /Do you want to proceed/,
      /finished/,
      /I added README/,
      /working/,
      /An empty cart/,
      /docs Document totals/,
    ],
    'workspace',
  ],
  // The third agent asks a question, and a key that follows a new request closely is dropped.
  [`${LEADER}1`, [/Which should I fix first/]],
  [`${LEADER}y`, [/✓ cart/]],
  [`${LEADER}g`, [/REVIEW/, /\+const TAX/]],
  ['/return\r', [/▌.*return/]],
  ['c', [/Comment on cart\.js/]],
  ['A large discount makes this negative.\r', [/┃ A large discount/], 'review'],
  ['s', [/Send 1 comment/]],
  ['y', [/dropped the/, /✓ cart/]],
  [`${LEADER}g`, [/new since the last review/, /\+ +return Math\.max/]],
  ['u', [/y undo/]],
  ['y', [/Nothing is new/]],
];

/** Reviews an agent's work, comments on it, and undoes the turn that follows. `pause` runs at each stop. */
export async function playTour(terminal: UserTerminal, pause: (picture?: string) => unknown): Promise<void> {
  for (const [keys, shown, picture] of TOUR) {
    terminal.type(keys);
    const deadline = Date.now() + PATIENCE_MS;
    while (!shown.every((text) => text.test(terminal.screen()))) {
      if (Date.now() > deadline) throw new Error(`The demo did not get to ${shown.join(' ')}:\n${terminal.screen()}`);
      await delay(50);
    }
    await pause(picture);
  }
}
