import { type Keystroke, typedText } from '../../panes/input/keys';
import { keyName } from '../../protocol/keys';
import type { Request } from '../../status/types';
import type { Workspace } from '../workspace';

/** The keys with which one works a CLI's dialog. A letter is not among them, since "I" and "a" are words too. */
const DIALOG_KEY = /^(\d|Up|Down|Left|Right|Tab|S-Tab|Enter|Escape|C-n|C-p)$/;

/**
 * A CLI's own dialog takes `y`, a digit or Enter for an answer. This knows when the user may not have noticed it: they have
 * just come to its pane, or it opened over a prompt that they were writing.
 */
export class CliDialogGuard {
  /** The agent whose pane the user is at work in. */
  private settledIn: string | null = null;
  private isWritingPrompt = false;
  /** The id of the request at which a sentence was left without its Enter. */
  private sentenceAt: string | null = null;

  constructor(private readonly workspace: Workspace) {}

  /** The request that the focused pane shows, while the user has given no sign of having seen it. */
  get unnoticed(): Request | undefined {
    const { agent, dialog, popup, mode, copyMode } = this.workspace;
    if (dialog || popup || mode !== 'pane' || copyMode || agent?.id === this.settledIn) return undefined;
    return agent?.requests[0]?.kind === 'question' ? undefined : agent?.requests[0];
  }

  /** Keys have gone somewhere other than a pane. */
  leftPane(): void {
    this.settledIn = null;
    this.isWritingPrompt = false;
  }

  /** Call before the key is sent. */
  typedInPane(key: Keystroke): void {
    const { agent, popup } = this.workspace;
    if (popup || !agent) return this.leftPane();
    const name = keyName(key);
    if (this.unnoticed && !DIALOG_KEY.test(name)) return;
    this.settledIn = agent.id;
    this.sentenceAt = null;
    if (name === 'Enter') this.isWritingPrompt = false;
    else if (typedText(key) !== null && agent.requests.length === 0) this.isWritingPrompt = true;
  }

  /** In the focused pane. */
  requestOpened(): void {
    if (!this.isWritingPrompt) return;
    this.leftPane();
    this.textDropped();
  }

  textDropped(): void {
    this.sentenceAt = this.unnoticed?.id ?? null;
  }

  /** True, once, for an Enter that ends a sentence which the CLI did not get, however long the pause before it. */
  endsSentence(key: Keystroke): boolean {
    if (keyName(key) !== 'Enter' || this.sentenceAt === null) return false;
    const isSameRequest = this.sentenceAt === this.unnoticed?.id;
    this.sentenceAt = null;
    return isSameRequest;
  }
}
