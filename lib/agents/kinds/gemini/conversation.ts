import { Timer } from '../../../lifetime/timer';
import type { DriverCore } from '../../driver/core';
import { ReportedFolder } from '../../driver/folder';
import { keepFields } from '../../driver/kept';
import { followRecord } from '../../driver/record';
import type { FileLane } from '../../files/file-lane';
import type { JsonTail } from '../../transcript/json-tail';
import { latestIn } from '../../transcript/latest';
import { recordedFolder } from '../../transcript/listing';
import { type Chat, chatsOf, headOf, isNamedFor } from './chats';
import { isResponse, Message, Messages, promptOf, Update } from './record';
import { compact } from './dialog-screen';

const SEARCH_EVERY_MS = 250;
// The user's own hooks run before a conversation is cleared, and before a prompt is written down.
const SEARCH_FOR_MS = 30_000;
// Mostly a prompt is in the record that is followed by then, and no other has to be looked at.
const PROMPT_IS_LATE_MS = 3000;
// A file's time may be rounded down.
const FILE_TIME_SLACK_MS = 2000;
const SHOWN_CHARS = 40;

/** How the launch was told to begin. */
export interface Start {
  cwd: string;
  /** Null where the CLI chooses, as with `--resume latest`. */
  id: string | null;
  resumes: boolean;
  makesWorktree: boolean;
}

/** A record that the CLI has just begun, has just loaded, or has just written this pane's prompt to. */
interface Search {
  for: 'new' | 'loaded' | 'prompt';
  /** On the wall clock, as the record's times are. */
  sinceMs: number;
  id: string | null;
  /** The end of what was submitted. */
  typed: string;
}

/** What each launch in this host follows, so that no other takes it for its own. */
const claims = new Set<Conversation>();

/** Finds the record that the CLI writes to, and follows it. Nothing announces it, nor a change to another. */
export class Conversation {
  id: string | null;
  path: string | null = null;
  /** The CLI has its conversation, so a prompt would reach the model with it. */
  isLoaded = false;
  private search: Search | null;
  /** What is older in the record has been dealt with. */
  private sinceMs = 0;
  /** The last thing that was submitted opened a list of conversations. */
  private isChoosing = false;
  private reads = 0;
  private readonly start: Start;
  private readonly tail: JsonTail;
  private readonly messages = new Messages();
  private readonly nextSearch: Timer;

  constructor(
    private readonly core: DriverCore,
    files: FileLane,
    start: Start | null,
    private readonly take: (message: Message) => void,
  ) {
    const { port, spec } = core;
    this.start = start ?? { cwd: spec.cwd, id: null, resumes: false, makesWorktree: false };
    this.id = this.start.id;
    this.search = { for: this.start.resumes ? 'loaded' : 'new', sinceMs: Date.now(), id: this.id, typed: '' };
    this.tail = followRecord(core, 'gemini-record', files, (line) => this.takeLine(line));
    this.nextSearch = new Timer(port.scope);
    keepFields(port, 'gemini-messages', this.messages, () => ({ held: this.messages.held }));
    keepFields(port, 'gemini-conversation', this, () => ({
      start: this.start,
      id: this.id,
      path: this.path,
      isLoaded: this.isLoaded,
      search: this.search,
      sinceMs: this.sinceMs,
      isChoosing: this.isChoosing,
    }));
    claims.add(this);
    port.scope.defer(() => claims.delete(this));
    this.searchIn(SEARCH_EVERY_MS);
  }

  /** The record may have more than has been taken in. */
  get isReading(): boolean {
    return this.reads > 0;
  }

  get cwd(): string {
    return this.start.cwd;
  }

  async read(): Promise<void> {
    this.reads++;
    this.tail.expectLines();
    await this.tail.read().finally(() => this.reads--);
  }

  expectLines(): void {
    this.tail.expectLines();
  }

  /** Its line may have it twice: as it was typed, and as the model got it. */
  expectPrompt(prompt: string): void {
    this.tail.expectPrompt(prompt.repeat(2));
  }

  /** The CLI is at its input box with a record, and nsq stops looking for the one that it starts with. */
  started(): void {
    this.search = null;
    if (this.start.resumes) this.note();
  }

  /** Text has been submitted, or with null a row of a menu. A command may be cut short, since Enter completes it. */
  submitted(text: string | null): void {
    this.tail.expectLines();
    if (text === '' || (text === null && !this.isChoosing)) return;
    const [word = ''] = text?.trim().split(/\s/) ?? [];
    const isOneOf = (...commands: string[]): boolean =>
      word.length > 1 && commands.some((each) => each.startsWith(word));
    this.isChoosing = text === null || isOneOf('/resume', '/chat');
    const kind = isOneOf('/clear', '/new') ? 'new' : this.isChoosing ? 'loaded' : 'prompt';
    const mayHaveMoved = this.search !== null || this.path === null;
    this.search = { for: kind, sinceMs: Date.now(), id: null, typed: compact(text ?? '').slice(-SHOWN_CHARS) };
    this.searchIn(kind === 'prompt' && !mayHaveMoved ? PROMPT_IS_LATE_MS : SEARCH_EVERY_MS);
  }

  private note(): void {
    if (this.id !== null && this.path !== null) this.core.noteConversation(this.id, this.path);
  }

  private takeLine(line: unknown): void {
    this.core.port.trace?.('transcript', line);
    const message = this.messages.take(line);
    if (!message || Date.parse(message.timestamp ?? '') < this.sinceMs) return;
    if (promptOf(message) !== null) {
      this.search = null;
      this.isChoosing = false;
      // One with no prompt is gone when the CLI exits.
      this.note();
    }
    this.take(message);
  }

  private searchIn(ms: number): void {
    this.nextSearch.set(ms, () => {
      const { search } = this;
      if (!search) return;
      void this.find(search)
        .catch(() => undefined)
        .then(() => {
          const ageMs = Date.now() - search.sinceMs;
          const isStarting = !this.core.port.summary().heard;
          if (this.search !== search || (ageMs > SEARCH_FOR_MS && !isStarting)) return;
          this.searchIn(ageMs > SEARCH_FOR_MS ? 4 * SEARCH_EVERY_MS : SEARCH_EVERY_MS);
        });
    });
  }

  /** At the start it goes on after a find: when the user trusts the folder, the CLI starts again with another record. */
  private async find(search: Search): Promise<void> {
    const { port, spec } = this.core;
    const chats = await chatsOf({ cwd: this.start.cwd, env: spec.env }, this.start.makesWorktree);
    const isStarting = !port.summary().heard;
    for (const chat of chats.filter(({ updatedMs }) => updatedMs > search.sinceMs - FILE_TIME_SLACK_MS)) {
      if (search.id === null ? chat.path === this.path && !isStarting : !isNamedFor(search.id, chat)) continue;
      const head = await headOf(chat.path);
      if (!head || (search.id === null && [...claims].some((each) => each !== this && each.id === head.sessionId)))
        continue;
      if (!(await this.fits(search, chat, Date.parse(head.startTime)))) continue;
      const folder = chat.project === (await recordedFolder(spec.cwd)) ? spec.cwd : chat.project;
      if (this.search !== search) return;
      if (folder !== spec.cwd) new ReportedFolder(port, spec.cwd).note(folder);
      if (!isStarting) this.search = null;
      return this.follow(chat.path, head.sessionId, search, isStarting);
    }
    if (isStarting) this.isLoaded = false;
  }

  private async fits(
    { for: kind, sinceMs, typed }: Search,
    { path, updatedMs }: Chat,
    begunMs: number,
  ): Promise<boolean> {
    if (kind === 'new') return begunMs >= sinceMs;
    if (kind === 'loaded') return updatedMs >= sinceMs && (await latestIn(path, '"', wasJustLoaded)) === true;
    const prompt = await latestIn(path, '"user"', (line) => promptSince(sinceMs, line));
    if (prompt === null) return false;
    const { receipts, port } = this.core;
    const text = compact(prompt);
    const wasTyped = typed !== '' && text.endsWith(typed);
    return wasTyped || receipts.isUnrecorded(prompt) || compact(port.screenText()).includes(text.slice(-SHOWN_CHARS));
  }

  private async follow(path: string, id: string, search: Search, isStarting: boolean): Promise<void> {
    if (path !== this.path) {
      Object.assign(this, { path, id, sinceMs: search.sinceMs });
      this.tail.followFromStart(path);
      if (!isStarting) this.note();
      await this.read();
    }
    this.isLoaded = true;
  }
}

/** Of the lines from the last one back: whether the conversation has been loaded since the model last spoke. */
function wasJustLoaded(line: unknown): boolean | undefined {
  if (Update.safeParse(line).data?.$set.sessionId !== undefined) return true;
  const message = Message.safeParse(line).data;
  return message && isResponse(message) ? false : undefined;
}

function promptSince(sinceMs: number, line: unknown): string | undefined {
  const message = Message.safeParse(line).data;
  return (message && Date.parse(message.timestamp ?? '') >= sinceMs && promptOf(message)) || undefined;
}
