import { Refusal } from '../../../errors/refusal';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import type { Diagnosis, Driver, DriverPort, DriverSpec, Receipt, Relaunch, Typing } from '../../adapter';
import { DriverCore } from '../../driver/core';
import { emit } from '../../driver/emit';
import { takeExit } from '../../driver/exit';
import { KeyInterrupter } from '../../driver/interrupter';
import { comesTrue } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import type { Chord } from '../../driver/key-bindings';
import { Prompter } from '../../driver/prompter';
import { findPrompts } from '../../driver/record';
import { settlementOf } from '../../driver/requests';
import { takeInput } from '../../driver/user-input';
import { FileLane } from '../../files/file-lane';
import { readChat } from './chats';
import { Conversation, type Start } from './conversation';
import { type DialogId, Dialogs } from './dialogs';
import { Opening } from './opening';
import { PaneView } from './pane-view';
import { type Message, modeAfter } from './record';
import { type Keys, keysOf, readKeys } from './settings';
import { Turns } from './turns';
import { Typist } from './typist';

const BOX_RETURNS_WITHIN_MS = 5000;
// Beside its clock. The CLI tells of its retries nowhere else.
const RETRYING = /^ \S .*\(Attempt (\d+)\/\d+\).*\(esc to cancel/m;
const RETRIES_READ_EVERY_MS = 500;
const LAST_WORDS = {
  lostConversation: /Error resuming session/,
  rejectedFlags: /Unknown arguments?: session-id/,
};
// It starts itself again with the same arguments, as after a change of its settings, and then finds nsq's id in use.
const ID_IN_USE = /Session ID "[^"]+" already exists/;

export class GeminiDriver implements Driver {
  readonly needsFocus = true;
  private readonly core: DriverCore<DialogId>;
  private readonly view: PaneView;
  private readonly turns: Turns;
  private readonly conversation: Conversation;
  private readonly opening: Opening;
  private readonly dialogs: Dialogs;
  private readonly typist: Typist;
  private readonly prompter: Prompter;
  private readonly interrupter: KeyInterrupter;
  private readonly files = new FileLane();
  private keys: Keys = keysOf([], '');
  private retrying: string | null = null;
  private retriesReadMs = 0;
  private wasInBox: boolean | null = null;

  /** A driver that takes over has no `start`. */
  constructor(
    private readonly port: DriverPort,
    spec: DriverSpec,
    start: Start | null,
    diagnosis?: Promise<Diagnosis>,
  ) {
    // With no hooks, a launch without nsq's flag loses nothing that the user has to be told of.
    const core = new DriverCore<DialogId>(
      port,
      { ...spec, withoutLayer: false },
      {
        diagnosis,
        usesHooks: false,
        isCovered: () => !this.view?.inBox,
      },
    );
    this.core = core;
    // `Opening` knows more of that time.
    core.silentStart.end();
    this.view = new PaneView(port, () => this.looked());
    this.turns = new Turns(core, this.view);
    this.conversation = new Conversation(core, this.files, start, (message) => this.take(message));
    const { view, turns, conversation, files } = this;
    const parts = { view, turns, conversation, files, keys: () => this.keys };
    this.opening = new Opening(core, parts);
    this.dialogs = new Dialogs(core, parts);
    this.typist = new Typist(core, parts);
    this.prompter = new Prompter(core, {
      readKeys: async () => (this.keys = await readKeys(spec, files)),
      enter: (prompt) => this.typist.enter(prompt),
    });
    this.interrupter = new KeyInterrupter(core, this.prompter, {
      input: (input) => this.input(input),
      dismissal: () => this.keys.cancel[0] ?? ['Escape'],
    });
    keepFields(port, 'gemini', this, () => ({ retrying: this.retrying }));
  }

  receiptOf = (prompt: string): Promise<Receipt> | null => this.prompter.receiptOf(prompt);
  grantOpen = (): Promise<void> => this.core.requests.grantOpen(this);
  interrupt = (): Promise<boolean> => this.interrupter.interrupt();

  async submit(prompt: string, force: boolean): Promise<Receipt> {
    await this.prompter.refreshKeys();
    await this.typist.clearBox(force);
    return this.prompter.submit(prompt, force);
  }

  output(): void {
    this.core.output();
    this.view.output();
    // With no title, output is the only sign that there is more in the record.
    if (this.view.title === null) this.conversation.expectLines();
  }

  title(text: string): void {
    const before = this.view.title;
    this.view.takeTitle(text);
    if (this.view.title === before) return;
    if (this.view.title === 'working') this.turns.begin();
    void this.conversation.read();
  }

  input(input: UserInput): void {
    const { core, view, turns } = this;
    const key = input.type === 'key' ? input.key : null;
    const isOneOf = (chords: Chord[]): boolean => chords.some((chord) => chord.at(-1) === key);
    view.wake();
    if (key === 'Escape' || key === 'C-c') turns.allowInterrupt();
    if (key === 'Enter' && !view.inBox) this.conversation.submitted(null);
    // The keys of a menu leave no draft.
    if (!view.inBox && !core.requests.dialogOpen && key !== 'C-z' && (view.readLine(), !view.lineIsInBox)) return;
    const hasDraft = core.box.draft.present && !core.requests.dialogOpen;
    if (hasDraft && turns.running && isOneOf(this.keys.queue) && !core.box.draft.completes) core.box.draft.submitted();
    else takeInput(core, input, this.dialogs);
    if (!hasDraft || !isOneOf([...this.keys.submit, ...this.keys.queue]) || core.box.draft.present) return;
    view.readLine();
    if (turns.running) core.turns.queue();
    else this.conversation.submitted(view.line.slice(3) || ' ');
  }

  async answer(request: Request, answer: Answer, settlement = settlementOf(answer)): Promise<void> {
    const { core } = this;
    // Only a plan has a field for it. Any other refusal ends the turn, and the feedback is the next prompt.
    const feedback = answer.type === 'no' && request.kind !== 'plan' && answer.feedback;
    if (feedback && core.box.draft.present)
      throw new Refusal(
        'draft-hides-dialog',
        'There is a draft in its input box, where the reason would go. Answer a plain no.',
      );
    if (feedback) core.turns.queue();
    try {
      await this.dialogs.answer(request, answer, settlement);
    } catch (error) {
      if (feedback) core.turns.stopExpecting();
      throw error;
    }
    if (!feedback) return;
    await comesTrue(() => this.port.summary().ready, BOX_RETURNS_WITHIN_MS);
    const { doubt } = await this.submit(feedback, false);
    if (doubt) throw new Refusal('reason-not-taken', `It took the no, but not the reason. ${doubt}`);
  }

  exit(code: number): Relaunch | null {
    const isIdInUse = code !== 0 && ID_IN_USE.test(this.port.screenText().replace(/\s+/g, ' '));
    return isIdInUse ? 'rejected-flags' : takeExit(this.core, code, LAST_WORDS);
  }

  unsavedWork(): string | null {
    return this.view.boxIsEmpty ? this.core.box.unsavedWork : 'a draft in its input box';
  }

  findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    const { spec } = this.core;
    return findPrompts(this.core, typings, (id) => readChat(spec, id, this.port.summary().transcript));
  }

  private take(message: Message): void {
    const mode = modeAfter(message);
    if (mode) emit(this.port, { type: 'mode-changed', mode });
    this.turns.take(message);
    this.view.wake();
  }

  private looked(): void {
    const { core, view, turns } = this;
    if (view.inBox !== this.wasInBox) core.box.showCover();
    this.wasInBox = view.inBox;
    if (!this.opening.look() && !turns.running) return;
    // Ctrl+Y switches to YOLO mode and back, with no other sign.
    if (view.sign === '*' || view.sign === '>') core.noteBypassing(view.sign === '*');
    this.typist.look();
    if (!this.conversation.isReading && core.requests.all.every(({ lingers }) => lingers)) turns.settle();
    if (!turns.running) this.dialogs.turnEnded();
    this.dialogs.look();
    this.noteRetries();
  }

  private noteRetries(): void {
    const { running } = this.turns;
    if (running && performance.now() - this.retriesReadMs < RETRIES_READ_EVERY_MS) return;
    this.retriesReadMs = performance.now();
    const attempt = running ? RETRYING.exec(this.port.screenText())?.[1] : undefined;
    const text = attempt === undefined ? null : `retrying (attempt ${attempt})`;
    if (text !== this.retrying) this.port.metered({ type: 'retrying', text });
    this.retrying = text;
  }
}
