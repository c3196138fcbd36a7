import { dirname, join, resolve } from 'node:path';
import { Refusal } from '../../../errors/refusal';
import type { UserInput } from '../../../protocol/keys';
import type { Answer, Request } from '../../../status/types';
import type { Settlement } from '../../adapter';
import type { DriverCore } from '../../driver/core';
import { pasted } from '../../driver/input-box';
import { comesTrue, pause } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import { type DialogKey, KeyAnswers } from '../../driver/key-answers';
import { type RequestContent, unexplainedRequest } from '../../driver/request-text';
import { CLOSED_BY_CLI, GRANTED_BY_NSQ, isRefused, type Pending, REFUSED_IN_PANE } from '../../driver/requests';
import type { FileLane } from '../../files/file-lane';
import { settingsText } from '../../files/settings-text';
import { latestIn } from '../../transcript/latest';
import { subagentRecords } from './chats';
import type { Conversation } from './conversation';
import { dialogRows, parseDialog, type ShownDialog } from './dialog-screen';
import type { PaneView } from './pane-view';
import { callsShown, describe, keysFor, meaningOf, PLAN, SUBAGENT } from './permission';
import { type Call, isResponse, Message, openCalls } from './record';
import { type Keys, readSettings } from './settings';
import type { Turns } from './turns';

// A dialog is drawn a moment before it listens to keys.
const LISTENS_AFTER_MS = 300;
// It takes each key by what it has last drawn, so the next waits for the frame that follows.
const REDRAWS_WITHIN_MS = 5000;
const FRAME_IS_WHOLE_MS = 150;
// With nothing but the cursor to tell of it, such as the dialog for a quota that is spent.
const UNTOLD_AFTER_MS = 3000;
const UNEXPLAINED_AFTER_MS = 1000;
const GRANT_WORKS_WITHIN_MS = 10_000;

/** Which dialog a request is for: the ids of its calls and its place among them. Empty for one that nsq cannot explain. */
export type DialogId = string;

interface Parts {
  view: PaneView;
  turns: Turns;
  conversation: Conversation;
  files: FileLane;
  keys(): Keys;
}

/** A request needs a call that the record has open, and the dialog for that call. A title alone gets no key pressed. */
export class Dialogs {
  private readonly keyAnswers: KeyAnswers<DialogId>;
  private subagentCalls: Call[] = [];
  /** The calls that have been granted. The record tells nothing of them until all those of the response have ended. */
  private granted: string[] = [];
  /** The dialog that dangerous mode has pressed the key for. */
  private passing: { id: DialogId; content: RequestContent } | null = null;
  private passingSinceMs = performance.now();
  /** The dialog on screen, and since when. */
  private seen: { id: DialogId; sinceMs: number } | null = null;
  private tracedRows = '';
  private isLooking = false;

  constructor(
    private readonly core: DriverCore<DialogId>,
    private readonly parts: Parts,
  ) {
    this.keyAnswers = new KeyAnswers(core, {
      delays: { afterTypingMs: 0, afterOpeningMs: 0 },
      userPressed: (key, entry) => this.userPressed(key, entry),
    });
    keepFields(core.port, 'gemini-dialogs', this, () => ({
      subagentCalls: this.subagentCalls,
      granted: this.granted,
      passing: this.passing,
    }));
  }

  private get open(): Pending<DialogId> | undefined {
    return this.core.requests.all.find(({ lingers }) => !lingers);
  }

  take(input: UserInput): void {
    this.keyAnswers.take(input);
  }

  /** Brings the requests into line with the pane. */
  look(): void {
    const { view, turns, conversation } = this.parts;
    // After a plan that was turned down with a reason, or one call of several, the turn goes on.
    if (turns.goesOn) this.core.requests.closeAll(({ lingers = false }) => lingers);
    if (this.isLooking) return;
    if (view.inBox || !(turns.running || view.title === 'asking' || this.open)) return this.gone();
    this.isLooking = true;
    void conversation
      .read()
      .then(() => this.examine())
      .catch(() => undefined)
      .finally(() => (this.isLooking = false));
  }

  turnEnded(): void {
    this.granted = [];
    this.subagentCalls = [];
    this.core.requests.closeAll(({ lingers = false }) => lingers);
  }

  async answer(request: Request, answer: Answer, settlement: Settlement): Promise<void> {
    const { requests } = this.core;
    const { handle } = requests.all.find((entry) => entry.request.id === request.id) ?? {};
    const isShown = (): boolean => this.identify(this.shown()) === handle && this.seen?.id === handle;
    const isClosed = (): boolean => this.open?.request.id !== request.id;
    await pause(Math.max(0, (this.seen?.sinceMs ?? 0) + LISTENS_AFTER_MS - performance.now()));
    this.parts.view.wake();
    if (!isShown() && !(await comesTrue(() => isClosed() || isShown(), REDRAWS_WITHIN_MS)))
      throw new Refusal(
        'keys-uncertain',
        'Its dialog is not on screen, so nothing was pressed. Answer it in its pane.',
      );
    const [first, ...rest] = keysFor(request, answer, this.parts.keys());
    const entry = await this.keyAnswers.press(request, first ? [first] : [], settlement);
    for (const key of rest) await this.pressNext(entry, key);
    await requests.confirmed(entry);
  }

  private async pressNext(entry: Pending<DialogId>, key: DialogKey): Promise<void> {
    const { port } = this.core;
    const { view } = this.parts;
    const pressedMs = performance.now();
    await comesTrue(
      () => view.stillMs >= FRAME_IS_WHOLE_MS && view.stillMs < performance.now() - pressedMs,
      REDRAWS_WITHIN_MS,
    );
    if (this.open !== entry) return;
    if (typeof key === 'string') port.press(key);
    else port.write(pasted(key.paste));
  }

  private shown(): ShownDialog | null {
    const { port } = this.core;
    const { view } = this.parts;
    view.readLine();
    if (view.lineIsInBox) return null;
    const rows = dialogRows(port.screenText());
    if (port.trace && rows.join() !== this.tracedRows) {
      this.tracedRows = rows.join();
      port.trace('seen', { rows: rows.map((row) => row.replace(/([ ─])\1{2,}/g, '$1$1')) });
    }
    return parseDialog(rows);
  }

  /** Several edits of one file look alike, and come in order. */
  private callsOf(shown: ShownDialog | null): Call[] {
    const calls = [...this.parts.turns.calls, ...this.subagentCalls];
    const waiting = shown
      ? callsShown(
          calls.filter(({ id }) => !this.granted.includes(id)),
          shown,
        )
      : [];
    return waiting.length > 0 || !shown ? waiting : callsShown(calls, shown);
  }

  private identify(shown: ShownDialog | null): DialogId {
    const ids = this.callsOf(shown).map(({ id }) => id);
    return ids.length === 0 ? '' : [shown?.place.split(' ')[0], ...ids].join(' ');
  }

  private async examine(): Promise<void> {
    const { view, turns } = this.parts;
    if (turns.calls.some(({ name }) => name === SUBAGENT)) await this.readSubagents();
    const plan = this.open ? '' : await this.readPlan();
    const shown = this.shown();
    if (view.lineIsInBox) return;
    const id = this.identify(shown);
    const { open, passing } = this;
    // In the middle of a frame, or while an answer takes effect, nothing may be recognised.
    if (id === '' && (open || passing) && (open?.handle === '' || view.stillMs < UNEXPLAINED_AFTER_MS)) return;
    if (this.seen?.id !== id) {
      const isSameAsBefore = this.seen === null && (open?.handle ?? passing?.id) === id;
      if (!isSameAsBefore) this.gone();
      this.seen = { id, sinceMs: performance.now() };
      if (open && !isSameAsBefore) return this.examine();
    }
    if (this.open || this.core.requests.find((handle) => handle === id && id !== '')) return;
    const content = shown && describe(this.callsOf(shown), shown, plan);
    if (content) return this.present(content, id);
    const isTold = view.title === 'asking' && performance.now() - this.seen.sinceMs >= UNEXPLAINED_AFTER_MS;
    if (!isTold && view.stillMs < UNTOLD_AFTER_MS) return;
    const text = shown?.heading ? `Gemini asks about: ${shown.heading}` : 'It has stopped at a dialog of its own';
    this.core.requests.open(unexplainedRequest(text), '');
  }

  private present(content: RequestContent, id: DialogId): void {
    const { port, requests } = this.core;
    const nowMs = performance.now();
    if (this.passing && nowMs - this.passingSinceMs < GRANT_WORKS_WITHIN_MS) return;
    const grants = !this.passing && content.kind === 'permission' && port.grantsPermissions();
    if (port.trace) port.trace('seen', { grants: port.grantsPermissions() });
    if (!grants) {
      this.passing = null;
      return void requests.open(content, id);
    }
    if (nowMs - (this.seen?.sinceMs ?? nowMs) < LISTENS_AFTER_MS) return;
    this.passing = { id, content };
    this.passingSinceMs = nowMs;
    port.save();
    port.press('1');
  }

  /** The dialog that was on screen has closed. */
  private gone(): void {
    const { requests } = this.core;
    const { open, passing } = this;
    this.seen = this.passing = null;
    const [, call, ...others] = (passing?.id ?? open?.handle ?? '').split(' ');
    if (call && others.length === 0) this.granted.push(call);
    if (passing) requests.passed(passing.content, GRANTED_BY_NSQ);
    if (!open) return;
    if (isRefused(open) && this.parts.turns.running) requests.refused(open);
    else requests.close(open, open.handle === '' ? CLOSED_BY_CLI : undefined);
  }

  private userPressed(key: string, entry: Pending<DialogId>): boolean {
    const meaning = meaningOf(key, entry.request, this.shown());
    if (meaning === 'refuses') entry.answered = REFUSED_IN_PANE;
    if (meaning === 'accepts') this.core.requests.presume(entry);
    // These go to another of its questions.
    if (entry.request.questions.length > 1 && /^(?:Left|Right|Enter|BTab)$/.test(key))
      this.core.typingIn = entry.request.id;
    return meaning !== null;
  }

  private async readSubagents(): Promise<void> {
    const { conversation, turns } = this.parts;
    if (conversation.path === null) return;
    const sinceMs = Math.min(...turns.calls.map(({ timestamp = '' }) => Date.parse(timestamp) || 0)) - 2000;
    const records = (await subagentRecords(conversation.path)).filter(({ updatedMs }) => updatedMs >= sinceMs);
    const callsIn = (line: unknown): Call[] | undefined => {
      const message = Message.safeParse(line).data;
      return message && isResponse(message) ? openCalls(message) : undefined;
    };
    const calls = await Promise.all(records.map(({ path }) => latestIn(path, '"gemini"', callsIn)));
    this.subagentCalls = calls.flatMap((each) => each ?? []);
  }

  private async readPlan(): Promise<string> {
    const { conversation, turns, files } = this.parts;
    const name = turns.calls.find((call) => call.name === PLAN)?.args.plan_filename;
    if (typeof name !== 'string') return '';
    const settings = await readSettings(this.core.spec, files);
    const own = settings.map(({ general }) => general?.plan?.directory).find(Boolean);
    const usual = join(dirname(conversation.path ?? ''), '..', conversation.id ?? '', 'plans');
    return settingsText(files, resolve(own ? resolve(conversation.cwd, own) : usual, name));
  }
}
