import { Timer } from '../../../lifetime/timer';
import type { DriverPort } from '../../adapter';
import { keepFields } from '../../driver/kept';

const LOOK_EVERY_MS = 100;
/** Nothing is decided later than this after the last output, so a pane at rest costs no wake-ups. */
export const LONGEST_STILLNESS_MS = 10_000;
const TITLES = [
  ['ready', /^◇ {2}Ready/],
  ['working', /^[✦⏲] {2}/],
  ['asking', /^✋ {2}Action Required/],
] as const;

/**
 * What Gemini CLI tells its terminal beside its text: its status in the title, whether its input box has the cursor, and
 * whether it draws at all. During a turn it keeps a clock running, and under a dialog it stands still.
 */
export class PaneView {
  /** Null if the user has switched it off. */
  title: (typeof TITLES)[number][0] | null = null;
  /** The input box has the keys, and no dialog or menu has. */
  inBox = false;
  /** What stood before the cursor at the last look. */
  line = '';
  private titleMs = performance.now();
  private outputMs = performance.now();
  private wakeMs = performance.now();
  private readonly next: Timer;

  /** `looked` is called after each look. */
  constructor(
    private readonly port: DriverPort,
    private readonly looked: () => void,
  ) {
    this.next = new Timer(port.scope);
    const fields = (): object => ({ title: this.title, inBox: this.inBox, line: this.line });
    if (keepFields(port, 'gemini-view', this, fields)) this.wake();
  }

  get stillMs(): number {
    return performance.now() - this.outputMs;
  }

  get titleAgeMs(): number {
    return performance.now() - this.titleMs;
  }

  /** The sign that leads an empty box: ">" as usual, "*" in YOLO mode, and "!" where the text would be run by a shell. */
  get sign(): string | null {
    return /^ ([>*!])(?: |$)/.exec(this.line)?.[1] ?? null;
  }

  get boxIsEmpty(): boolean {
    return /^ [>*] ?$/.test(this.line);
  }

  /** The cursor is hidden. It rests at the start of a row, unless it is in the box or in a field of a dialog. */
  get lineIsInBox(): boolean {
    return /^ /.test(this.line) && !/^ *│/.test(this.line);
  }

  takeTitle(text: string): void {
    const title = TITLES.find(([, pattern]) => pattern.test(text))?.[0] ?? null;
    if (title !== this.title) this.titleMs = performance.now();
    this.title = title;
    this.wake();
  }

  output(): void {
    this.outputMs = performance.now();
    this.wake();
  }

  wake(): void {
    this.wakeMs = performance.now();
    this.next.setIfIdle(LOOK_EVERY_MS, () => this.look());
  }

  /** Reads the cursor's row now, as before a key is pressed. */
  readLine(): void {
    const line = this.port.lineBeforeHiddenCursor();
    if (line !== this.line) this.port.trace?.('seen', { hiddenLine: line });
    this.line = line;
  }

  private look(): void {
    const wasInBox = this.lineIsInBox;
    this.readLine();
    // One look may fall in the middle of a frame.
    if (this.lineIsInBox === wasInBox) this.inBox = wasInBox;
    if (performance.now() - this.wakeMs < LONGEST_STILLNESS_MS + 1000) this.next.set(LOOK_EVERY_MS, () => this.look());
    this.looked();
  }
}
