import { Refusal } from '../../../errors/refusal';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Question, Reply, Request } from '../../../status/types';
import type { Settlement } from '../../adapter';
import type { DriverCore } from '../../driver/core';
import { pasted } from '../../driver/input-box';
import { comesTrue } from '../../driver/interruption';
import { type DialogKey, KeyAnswers } from '../../driver/key-answers';
import { type Pending, REFUSED_IN_PANE } from '../../driver/requests';
import type { Asking } from './dialogs';
import type { SideChannel } from './side-channel';

// A dialog listens for keys from just after it has been drawn.
const KEY_DELAYS = { afterTypingMs: 0, afterOpeningMs: 500 };
const ID_FOLLOWS_WITHIN_MS = 3000;
// On a loaded machine.
const DRAWS_WITHIN_MS = 8000;
const SELECTED_ROW = /[›❯] +(?:\[.\] +)?\d\. /;
// In a folder that is not trusted, and for a rule that says to ask, the second row is something else.
const OFFERS_ALWAYS = /2\. (?:Always allow|Yes, allow always)/;
const KEEPS_ASKING = /(\d)\. Yes, and manually approve/;
// The spinner, the scroll bar and the clocks.
const MOVING = /[\u2800-\u28ff█]|\d+[ms]\b|\s/g;
const LAST_TAB = 'Submit answers';
const COMPARED_CHARS = 30;

/** A key, and the text that the dialog shows once it has moved on to its next tab. */
interface Step {
  key: DialogKey;
  leadsTo?: string;
}

function keysForReply({ options, multiple }: Question, reply: Reply): DialogKey[] {
  if ('text' in reply) return [String(options.length + 1), { paste: reply.text }, 'Enter'];
  if (!multiple) return [String(reply.options[0])];
  // A digit only moves to its row, and the first row is where it starts.
  const ticks = [...new Set(reply.options)]
    .sort()
    .flatMap((option) => (option === 1 ? ['Space'] : [String(option), 'Space']));
  return [...ticks, 'Enter'];
}

function stepsForReplies(questions: Question[], replies: Reply[]): Step[] {
  const steps = questions.flatMap((question, index) => {
    const keys = keysForReply(question, replies[index] ?? { text: '' });
    const leadsTo = questions[index + 1]?.text ?? LAST_TAB;
    return keys.map((key, place) => (place === keys.length - 1 ? { key, leadsTo } : { key }));
  });
  return questions.length > 1 ? [...steps, { key: 'Enter' }] : steps;
}

/** Answers a dialog: a plain yes or no by its id, and by keys where it has none or the answer says more. */
export class Answers {
  private readonly keys: KeyAnswers<Asking>;

  constructor(
    private readonly core: DriverCore<Asking>,
    private readonly channel: SideChannel,
  ) {
    this.keys = new KeyAnswers(core, { delays: KEY_DELAYS, userPressed: (key, entry) => this.userPressed(key, entry) });
  }

  take(input: UserInput): void {
    this.keys.take(input);
  }

  /** Resolves once it is on its way. */
  async send(request: Request, answer: Answer, settlement: Settlement): Promise<Pending<Asking>> {
    const { requests } = this.core;
    const handle = requests.all.find((entry) => entry.request.id === request.id)?.handle;
    const isPlain = answer.type === 'yes' || answer.type === 'no';
    if (isPlain && handle && !handle.agent && this.channel.isHeard)
      await comesTrue(() => Boolean(handle.id), ID_FOLLOWS_WITHIN_MS);
    if (!isPlain || !handle?.id) return this.pressKeys(request, answer, settlement);
    const entry = requests.claim(request, settlement);
    await this.channel.answer(handle.id, answer.type === 'yes').catch((error: unknown) => {
      delete entry.answered;
      throw error;
    });
    return entry;
  }

  /** The CLI tells of each answer soon enough, so none is presumed. */
  private userPressed(key: string, entry: Pending<Asking>): boolean {
    if (key === 'Escape' || key === 'C-c') entry.answered ??= REFUSED_IN_PANE;
    // Any other may have moved it to another tab, or into its text field.
    else if (entry.request.kind === 'question') this.core.typingIn = entry.request.id;
    return true;
  }

  private async pressKeys(request: Request, answer: Answer, settlement: Settlement): Promise<Pending<Asking>> {
    const { port, requests } = this.core;
    // Its hook comes before it is drawn, and until then a key lands in the input box.
    if (!(await comesTrue(() => SELECTED_ROW.test(port.screenText()), DRAWS_WITHIN_MS)))
      throw new Refusal(
        'keys-uncertain',
        'It takes keys to answer this, and its dialog is not in view. Make its pane larger, or answer it there.',
      );
    const steps = this.stepsFor(request, answer);
    const entry = await this.keys.press(request, [], settlement);
    const isClosed = (): boolean => !requests.all.includes(entry);
    const shown = (): string => port.screenText().replace(MOVING, '');
    for (const [index, { key, leadsTo = '' }] of steps.entries()) {
      const before = shown();
      if (isClosed()) break;
      if (typeof key === 'string') port.press(key);
      else port.write(pasted(key.paste));
      // It takes each key as if the last one had been drawn.
      const next = leadsTo.replace(MOVING, '').slice(0, COMPARED_CHARS);
      const hasMovedOn = (): boolean => isClosed() || (shown() !== before && shown().includes(next));
      if (index < steps.length - 1) await comesTrue(hasMovedOn, DRAWS_WITHIN_MS);
    }
    return entry;
  }

  private stepsFor({ kind, questions }: Request, answer: Answer): Step[] {
    if (answer.type === 'replies') return stepsForReplies(questions, answer.replies);
    if (answer.type === 'no') return [{ key: 'Escape' }];
    if (answer.type === 'yes' && kind !== 'plan') return [{ key: '1' }];
    const screen = this.core.port.screenText();
    const key = kind === 'plan' ? KEEPS_ASKING.exec(screen)?.[1] : OFFERS_ALWAYS.test(screen) && '2';
    if (key) return [{ key }];
    throw new Refusal(
      'keys-uncertain',
      'nsq finds no such choice, in English, in its dialog, so nothing was sent. Answer it in its pane.',
    );
  }
}
