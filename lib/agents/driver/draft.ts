import type { UserInput } from '../../protocol/keys';

const NEWLINE_KEYS = new Set(['S-Enter', 'M-Enter', 'C-j']);
const RECALL_KEYS = new Set(['Up', 'C-p', 'C-r', 'C-y', 'C-g', 'C-v']);
const MOVE_KEYS = /^(?:(?:[CM]-)?(?:Left|Right)|Home|C-a|C-b|M-b|Tab)$/;
// What a recalled prompt is taken to hold at most, when it has to be cleared.
const UNSEEN_LINES = 50;

/** What the user has left in a CLI's input box, as far as their keys tell. In doubt there is a draft. */
export class Draft {
  private text = '';
  /** The box may hold more than `text`, or the cursor may not be at its end. */
  private uncertain = false;

  get present(): boolean {
    return this.uncertain || this.text !== '';
  }

  /** Its last word may be one that the CLI offers to complete: a command, a file or a skill. */
  get completes(): boolean {
    return this.uncertain || /(?:^|\s)[/@$]\S*$/.test(this.text);
  }

  /** No fewer than the box holds. */
  get lines(): number {
    return this.text.split('\n').length + (this.uncertain ? UNSEEN_LINES : 0);
  }

  /** The CLI has put this in the box. */
  restore(text: string): void {
    this.text += text;
  }

  /** It has turned out not to be there. */
  withdraw(text: string): void {
    this.text = this.text.replace(text, '');
  }

  clear(): void {
    this.text = '';
    this.uncertain = false;
  }

  take(input: UserInput): void {
    if (input.type === 'paste') this.text += input.text.replace(/\r\n?/g, '\n');
    else if (input.type === 'key') this.press(input.key, input.text);
  }

  private press(key: string, text: string | null): void {
    if (NEWLINE_KEYS.has(key) || (key === 'Enter' && this.text.endsWith('\\'))) this.text += '\n';
    else if (key === 'Enter' || key === 'C-c') this.clear();
    else if (key === 'BSpace') this.text = this.text.replace(/.$/su, '');
    else if (key === 'C-u') this.text = this.text.replace(/(?:[^\n]+|\n)$/, '');
    else if (key === 'C-w') this.text = this.text.replace(/\w*\s*$/, '');
    else if (RECALL_KEYS.has(key) || (this.text !== '' && MOVE_KEYS.test(key))) this.uncertain = true;
    else if (text !== null) this.text += text;
  }
}
