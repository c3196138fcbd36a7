// npm run demo [-- --tour]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { NSQ, Sandbox } from '../../spec/support/sandbox';
import { setStage } from './stage';
import { playTour } from './tour';

// Time to read each screen of the tour.
const PAUSE_MS = 2500;

if (!process.stdin.isTTY || !process.stdout.isTTY) {
  console.error('The demo opens the workspace, so it needs a terminal. Run `npm run demo` in one.');
  process.exit(2);
}

// Only what describes the terminal: the CLIs get none of your variables, logins or keys.
const terminal = Object.entries(process.env).filter(([name]) =>
  /^(TERM|COLORTERM|TERM_PROGRAM|TMUX|NO_COLOR)$/.test(name),
);
const box = new Sandbox({ COLORTERM: '', ...Object.fromEntries(terminal) });
// However the terminal goes, the agents are still stopped and the folder is removed.
for (const signal of ['SIGINT', 'SIGHUP', 'SIGTERM']) process.on(signal, () => void box.try(['detach']));

/** Shows the tour on this terminal. Any key ends it. */
async function showTour(cwd: string): Promise<void> {
  const played = box.open([], { cols: process.stdout.columns, rows: process.stdout.rows, cwd });
  played.pty.onData((output) => process.stdout.write(output));
  const keyPressed = new Promise((resolve) => {
    // The terminal's answers to nsq's queries come this way too, and each of those starts with an escape.
    process.stdin.setRawMode(true).on('data', (input) => input[0] !== 0x1b && resolve(null));
  });
  try {
    await Promise.race([playTour(played, () => delay(PAUSE_MS)), keyPressed]);
  } finally {
    await box.try(['detach']);
    await played.exited;
    process.stdin.setRawMode(false).pause();
  }
}

console.log('A scripted demo: real Claude Code, Codex and OpenCode, with a script in place of the model.');
console.log('It needs no login and costs nothing. Ctrl+] then ? lists the keys, and Ctrl+] then q ends it.');
try {
  const cwd = await setStage(box);
  if (process.argv.includes('--tour')) await showTour(cwd);
  else await once(spawn(process.execPath, [NSQ], { cwd, env: box.env, stdio: 'inherit' }), 'exit');
} finally {
  await box.close();
}
console.log('The demo has ended, and its scratch folder is gone. `npm start` opens a real workspace.');
process.exit();
