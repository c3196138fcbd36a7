// Only keys answer Copilot's dialogs. Their rows differ from one to the next, and each key needs the last to be drawn.
import { Refusal } from '../../../errors/refusal';
import type { Answer, Request } from '../../../status/types';
import type { DriverPort } from '../../adapter';
import { pasted } from '../../driver/input-box';
import { comesTrue, pause } from '../../driver/interruption';
import type { DialogKey } from '../../driver/key-answers';
import { type FieldState, keysForField } from './form';

export const DRAWS_WITHIN_MS = 5000;
// A dialog listens for keys a moment after it has been drawn.
export const LISTENS_AFTER_MS = 100;
const SPINNER_AND_FRAMES = /[●○◎◉│┃\s]+/g;

const ROWS = {
  permission: { yes: 'Yes|Run this|Re-run this|Make this|Read this', always: 'Yes, and', no: 'No, and tell' },
  // Its first row would go on in autopilot, which grants every permission.
  plan: { yes: 'Accept plan and continue in Interactive', always: null, no: 'Suggest changes' },
};

export function keysUncertain(): Refusal {
  return new Refusal(
    'keys-uncertain',
    'It takes keys to answer this, and nsq cannot tell what they would hit. Answer it in its pane.',
  );
}

const wordsOnScreen = (port: DriverPort): string => port.screenText().replace(SPINNER_AND_FRAMES, ' ');

/** The digit of a row. The rows come after the request's own text, which could imitate them. */
function digitOf(port: DriverPort, digits: string, label: string | null): string | undefined {
  const rows = wordsOnScreen(port).split(' 1. ').at(-1) ?? '';
  return label === null ? undefined : new RegExp(` (${digits})\\. (?:${label})`).exec(` 1. ${rows}`)?.[1];
}

/** Null while the dialog on screen does not offer that answer. */
export function keysFor(port: DriverPort, { kind }: Request, fields: FieldState[], answer: Answer): DialogKey[] | null {
  const hasTextFocus = port.lineBeforeCursor() !== null;
  if (kind === 'question') {
    if (!/esc (?:to )?cancel/.test(wordsOnScreen(port))) return null;
    if (answer.type !== 'replies') return ['Escape'];
    return fields.flatMap((field, index) => keysForField(field, answer.replies[index] ?? { text: '' }));
  }
  if (hasTextFocus || answer.type === 'replies') return null;
  if (answer.type === 'no' && !answer.feedback) return ['Escape'];
  const digits = kind === 'plan' || answer.type === 'no' ? '\\d' : answer.type === 'yes' ? '1' : '2';
  const digit = digitOf(port, digits, ROWS[kind][answer.type]);
  if (digit === undefined) return null;
  return answer.type === 'no' ? [digit, { paste: answer.feedback ?? '' }, 'Enter'] : [digit];
}

/** Presses no more of them once the dialog has closed. */
export async function pressInTurn(port: DriverPort, keys: DialogKey[], isOpen: () => boolean): Promise<void> {
  const look = (): string => `${port.lineBeforeCursor()} ${wordsOnScreen(port)}`;
  for (const [index, key] of keys.entries()) {
    // Anywhere but in a text field, the Enter after the text would choose a row.
    if (typeof key !== 'string' && !(await comesTrue(() => port.lineBeforeCursor() !== null, DRAWS_WITHIN_MS))) return;
    if (!isOpen()) return;
    const before = look();
    if (typeof key === 'string') port.press(key);
    // After a backslash, Enter would make a new line.
    else port.write(pasted(key.paste.replace(/\\$/, '$& ')));
    if (index === keys.length - 1) return;
    await comesTrue(() => look() !== before, DRAWS_WITHIN_MS);
    await pause(LISTENS_AFTER_MS);
  }
}
