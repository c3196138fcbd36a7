import type { Environment } from '../../protocol/program';
import { plainLine } from '../../text/plain';

const MAX_LENGTH = 240;

/** Most terminals drop all three sequences, and so does tmux unless it is told otherwise. */
export function showsNotifications(name: string, { TMUX, TERM = '', TERM_PROGRAM = '' }: Environment): boolean {
  return !TMUX && /kitty|ghostty|wezterm|foot|iterm|warp/i.test(name || `${TERM} ${TERM_PROGRAM}`);
}

/** The one notification sequence that this terminal shows. `name` is its own answer to XTVERSION, if it gave one. */
export function notificationSequence(title: string, body: string, name: string, env: Environment): string {
  const [head, text] = [plainLine(title, MAX_LENGTH), plainLine(body, MAX_LENGTH)];
  const terminal = `${name} ${env.TERM ?? ''}${env.KITTY_WINDOW_ID ? ' kitty' : ''}${env.VTE_VERSION ? ' vte' : ''}`;
  let sequence: string;
  if (/kitty/i.test(terminal)) sequence = `\x1b]99;i=nsq:d=0;${head}\x1b\\\x1b]99;i=nsq:p=body;${text}\x1b\\`;
  else if (/vte|foot|rxvt|ghostty|wezterm|konsole/i.test(terminal))
    sequence = `\x1b]777;notify;${head.replaceAll(';', ',')};${text}\x1b\\`;
  // After `9;`, a number is a command to some terminals.
  else sequence = `\x1b]9;${/^\d/.test(head) ? 'nsq: ' : ''}${head}${text ? `: ${text}` : ''}\x07`;
  return env.TMUX ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}\x1b\\` : sequence;
}
