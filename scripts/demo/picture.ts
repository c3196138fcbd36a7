// npm run picture: takes docs/workspace.svg from the demo.
import { setTimeout as delay } from 'node:timers/promises';
import { putFile } from '../../spec/support/clis';
import { picture } from '../../spec/support/picture';
import { Sandbox } from '../../spec/support/sandbox';
import { setStage } from './stage';

const PATIENCE_MS = 120_000;
// One agent in each state that matters, and enough of the review to fill its pane.
const MOMENT = [/wants to run/, /Do you want to proceed/, /finished/, /I added README/, /working/, /An empty cart/];

const box = new Sandbox();
try {
  const terminal = box.open([], { cols: 150, rows: 44, cwd: await setStage(box) });
  for (
    const deadline = Date.now() + PATIENCE_MS;
    !MOMENT.every((text) => text.test(terminal.screen()));
    await delay(50)
  ) {
    if (Date.now() > deadline) throw new Error(`The demo did not get to its moment:\n${terminal.screen()}`);
  }
  if (/\/tmp\/|nsq-spec/.test(terminal.screen())) throw new Error(`A scratch path is on screen:\n${terminal.screen()}`);
  putFile('docs/workspace.svg', picture(terminal.xterm));
  console.log(terminal.screen());
} finally {
  await box.close();
}
