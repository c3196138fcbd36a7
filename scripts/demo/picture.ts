// npm run picture: takes the pictures in docs/ from the demo's tour.
import { putFile } from '../../spec/support/clis';
import { picture } from '../../spec/support/picture';
import { Sandbox } from '../../spec/support/sandbox';
import { setStage } from './stage';
import { playTour } from './tour';

const box = new Sandbox();
try {
  const terminal = box.open([], { cols: 150, rows: 44, cwd: await setStage(box) });
  await playTour(terminal, (name) => {
    if (name === undefined) return;
    if (/\/tmp\/|nsq-spec/.test(terminal.screen()))
      throw new Error(`A scratch path is on screen:\n${terminal.screen()}`);
    putFile(`docs/${name}.svg`, picture(terminal.xterm));
    console.log(terminal.screen());
  });
} finally {
  await box.close();
}
