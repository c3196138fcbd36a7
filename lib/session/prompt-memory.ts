import * as z from 'zod/mini';
import type { Scope } from '../lifetime/scope';
import type { SessionPaths } from '../protocol/paths';
import { NoteFile } from '../store/note-file';
import type { Agent } from './agent/agent';

const PROMPTS_KEPT = 100;
// A longer one is a pasted file, and would make each save slow.
const LONGEST_KEPT_CHARS = 20_000;
const SAVED_WITHIN_MS = 2000;

const Saved = z.object({
  history: z._default(z.array(z.string()), []),
  drafts: z._default(z.record(z.string(), z.string()), {}),
});

/** What the prompt editor remembers: the prompts that the agent CLIs were given, and those that were never sent. */
export class PromptMemory {
  private readonly file: NoteFile<z.infer<typeof Saved>>;

  constructor(paths: SessionPaths, scope: Scope) {
    this.file = new NoteFile(paths.prompts, Saved, SAVED_WITHIN_MS, scope);
  }

  /** Oldest first. */
  get history(): readonly string[] {
    return this.file.value.history;
  }

  /** `owner` is the id of the agent that it is for, or the name of a dialog. */
  draft(owner: string): string {
    return this.file.value.drafts[owner] ?? '';
  }

  keepDraft(owner: string, text: string): void {
    if (text === this.draft(owner)) return;
    const drafts = Object.entries({ ...this.file.value.drafts, [owner]: text }).filter(([, draft]) => draft !== '');
    this.file.value = { ...this.file.value, drafts: Object.fromEntries(drafts) };
  }

  watch(agent: Agent): void {
    agent.scope.defer(
      agent.events.listen((event) => {
        if (event.type === 'turn-began' || event.type === 'turn-changed') this.remember(event.turn.prompt);
        if ((event.type === 'prompt-queued' || event.type === 'first-prompt-given') && agent.cli)
          this.remember(event.prompt);
      }),
    );
  }

  /** The draft for an agent that is removed goes to the history, where it can still be found. */
  forget({ id }: Agent): void {
    this.remember(this.draft(id));
    this.keepDraft(id, '');
  }

  save(): Promise<void> {
    return this.file.save();
  }

  private remember(prompt: string | null): void {
    // A CLI's own note to its model is in tags.
    if (!prompt || prompt.length > LONGEST_KEPT_CHARS || prompt.startsWith('<') || prompt === this.history.at(-1))
      return;
    const history = [...this.history.filter((other) => other !== prompt), prompt].slice(-PROMPTS_KEPT);
    this.file.value = { ...this.file.value, history };
  }
}
