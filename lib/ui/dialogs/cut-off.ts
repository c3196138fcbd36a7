import type { Size } from '../../protocol/program';
import { type Hint, paragraph } from '../chrome/spans';
import type { Dialog, DialogContent } from './dialog';

const TEXT =
  'What you had open in this terminal has closed. A prompt that you were writing is kept as a draft. Keys do nothing until you press Esc.';

/** Stands where the last host had a dialog or the like open, so that no key that was meant for it reaches a pane. */
export class CutOff implements Dialog {
  readonly name = 'new host';
  readonly maxCols = 60;

  hints(): Hint[] {
    return [['Esc', 'go on']];
  }

  content(room: Size): DialogContent {
    return { title: 'A new host has taken over', role: 'attention', lines: paragraph(TEXT, room.cols) };
  }

  key(): void {
    // Enter least of all may close it: that ends a prompt, and a second one would answer a request.
  }
}
