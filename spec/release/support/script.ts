// One session that uses all that the release has. A change here needs `npm run record:release`.
import type { AgentEvent } from '../../../lib/protocol/agent-info';
import type { Message } from './wire';

export type Call = [name: string, args: object];

/** A command, or messages that go straight to the socket. */
export interface Step {
  /** After `nsq`. A word may hold a placeholder, such as `<id of api>`. */
  words?: string[];
  messages?: Message[];
  env?: Record<string, string>;
  input?: string;
  inTerminal?: boolean;
  /** For a step that goes on until something ends it. These calls are made once it has begun to show something. */
  meanwhile?: Call[];
  /** The part of the output that is the same on every machine, and in every version. */
  keep?(stdout: string): unknown;
  /** The next step waits until that agent has these fields, and its pane this text. */
  until?: [agent: string, fields: object, text?: string];
}

function nsq(line: string, more: Step = {}): Step {
  const words = line.match(/'[^']*'|\S+/g) ?? [];
  return { words: words.map((word) => word.replaceAll("'", '')), ...more };
}

const OPENING = { protocol: 1, caller: { env: {}, cwd: '<root>/project' } };
export const callMessage = ([name, args]: Call): Message => ({ type: 'call', ...OPENING, name, args });
const call = (...made: Call): Step => ({ messages: [callMessage(made)] });

const firstLine = (stdout: string): string => stdout.split('\n')[0];
const AS_AGENT = { env: { NSQ_KIND: 'claude', NSQ_AGENT: '<id of api>', NSQ_SESSION: 'default' } };
const DETACHED: Step = { inTerminal: true, meanwhile: [['detach', {}]] };
const apiIs = (status: string, fields = {}): Step => ({ until: ['api', { status, ...fields }] });

/** How many changes a launch or an end is told in is not promised. The renaming is one. */
export function promisedEvents(events: AgentEvent[]): AgentEvent[] {
  const renaming = events.find(({ agent }) => agent.name === 'renamed');
  return events.filter((event) => event.type !== 'changed' || event === renaming);
}

const WITH_NO_HOST = [
  nsq('--version', { keep: (stdout) => /^\d+\.\d+\.\d+\n$/.test(stdout) }),
  nsq('wait --help', { keep: firstLine }),
  nsq('ls'),
  nsq('peek api'),
  nsq(''),
  nsq('lss'),
  nsq('ls --jsno'),
  nsq('send api'),
  nsq('run claud'),
  nsq('completion bash'),
  nsq('completion --words -- wait api --for f'),
  nsq('doctor --json', { keep: (stdout) => JSON.parse(stdout).find(({ subject }) => /claude/i.test(subject)) }),
];

const PLAIN_COMMANDS = [
  nsq(`run --name echo --env GREETING=hello --json -- sh -c 'echo $GREETING; exec cat'`, {
    until: ['echo', {}, 'hello'],
  }),
  nsq(`run --name job --tab jobs --cwd .. -- sh -c 'read line; exit 7'`),
  nsq('run --name echo -- cat'),
  nsq('run --cwd missing -- cat'),
  nsq('run -- no-such-program'),
  nsq('send echo -', { input: 'piped', until: ['echo', {}, 'piped\npiped'] }),
  nsq('peek ec'),
  call('find', { agent: 'ec' }),
  nsq('peek echo --lines 1'),
  nsq('wait job --timeout 0.05'),
  nsq('keys job Enter', { until: ['job', { exitCode: 7 }] }),
  nsq('wait echo,job --any --json'),
  nsq('explain job'),
  nsq('explain job --json'),
  nsq('send job hello'),
  nsq('stop ech'),
];

const LAYOUT = [
  nsq('layout split echo right'),
  nsq('layout resize echo right 10'),
  nsq('layout resize echo up'),
  nsq('layout swap echo shell'),
  nsq('layout zoom echo'),
  nsq('layout'),
  nsq('layout tile main --tab 1'),
  nsq('layout move shell jobs'),
  nsq('layout new-tab logs'),
  nsq('layout select 2'),
  nsq('layout select 9'),
  nsq('layout rename builds'),
  nsq('layout --json'),
  call('show', { agent: 'echo' }),
  call('remove', { agent: 'shell' }),
  call('remove', { agent: 'shell-2' }),
];

const TURNS = [
  nsq('run claude --name api --model opus', apiIs('idle', { heard: true })),
  nsq('last api'),
  nsq(`send api 'SAY hello'`),
  nsq('wait api'),
  nsq('last api'),
  nsq('last api --json'),
  nsq('history api'),
  call('pager', { agent: 'api', subject: 'history' }),
  call('seen', { agent: 'api' }),
  nsq('answer api yes'),

  nsq(`send api 'RUN echo one' --force`),
  nsq('wait api'),
  nsq('ls --json'),
  nsq('ls'),
  nsq('status'),
  nsq('sessions'),
  nsq('send api more'),
  nsq('rm api'),
  nsq('answer api yes', AS_AGENT),
  nsq('answer api yes --request gone'),
  nsq(`answer api yes --request '<request 1>'`, apiIs('finished')),
  { ...call('send', { agents: ['api'], text: 'RUN echo two' }), ...apiIs('needs-you') },
  nsq('answer api always', apiIs('finished')),
  { ...call('send', { agents: ['api'], text: 'RUN echo three' }), ...apiIs('needs-you') },
  nsq(`answer api no --text 'not now'`, apiIs('finished')),
  { ...call('send', { agents: ['api'], text: 'ASK 2' }), ...apiIs('needs-you') },
  nsq('answer api --text Green --option 1,2', apiIs('finished')),
  nsq('log api'),
  nsq('log api --json'),
  { ...call('send', { agents: ['api'], text: 'FAIL' }), ...apiIs('failed') },
  nsq('wait api,job --all'),
  nsq('wait api --for failed'),

  { ...call('send', { agents: ['api'], text: 'HOLD never' }), until: ['api', { status: 'working' }, '> HOLD never'] },
  nsq(`send api 'SAY later' --when-done`),
  nsq('interrupt api', apiIs('idle', { queueHeld: true })),
  nsq('queue api'),
  nsq('queue api --clear --json'),
  nsq('queue api --release'),
  nsq('interrupt api'),
];

const GUARD = [
  nsq('keys echo x', AS_AGENT),
  nsq('send echo x', AS_AGENT),
  nsq('run -- cat', AS_AGENT),
  nsq('set api --dangerous on', AS_AGENT),
  nsq('rm job', AS_AGENT),
  nsq('down', AS_AGENT),
];

const LIFE = [
  nsq('set api --dangerous on --for 30m'),
  nsq('set api --dangerous off'),
  nsq('set job --name build'),
  nsq('restart api', apiIs('idle', { heard: true })),
  nsq('start api'),
  nsq('stop api'),
  nsq('start api', apiIs('idle', { heard: true })),
  nsq('rm api'),
  nsq(`run claude --name again --dangerous --resume '<conversation of api>'`, {
    until: ['again', { status: 'idle', heard: true }],
  }),
  call('remove', { agent: 'again' }),
];

const WORKTREES = [
  nsq('run --name none --worktree -- cat'),
  nsq(`run --name fix --cwd ../shop --worktree --base main --branch fix -- sh -c 'echo two >> cart.txt; exec cat'`, {
    until: ['fix', { changes: { files: 1 } }],
  }),
  nsq('diff fix'),
  nsq('merge echo'),
  call('stop', { agent: 'fix' }),
  nsq('rm fix --worktree'),
  nsq('merge fix'),
  nsq('rm fix --worktree --force'),
];

const TERMINALS = [
  nsq('attach echo', DETACHED),
  nsq('attach --read-only', DETACHED),
  nsq('run --name shown --attach -- cat', DETACHED),
  nsq('attach echo', { env: { NSQ_KIND: 'command', NSQ_AGENT: '<id of shown>', NSQ_SESSION: 'default' } }),
  {
    messages: [
      { type: 'attach', ...OPENING, size: { cols: 80, rows: 24 }, readOnly: false, focus: null },
      { type: 'resize', size: { cols: 100, rows: 30 } },
    ],
    meanwhile: DETACHED.meanwhile,
  },
  call('layout', {}),
  nsq('detach'),
  call('remove', { agent: 'shown', force: true }),
];

const SOCKET = [
  { messages: [{ type: 'ping' }] },
  { messages: [{ type: 'no-such-message' }] },
  call('noSuchCall', {}),
  call('list', { noSuchOption: true }),
  call('peek', { agent: 1 }),
  call('wait', { agents: [] }),
];

const ENDINGS = [
  nsq('events', {
    meanwhile: [
      ['set', { agent: 'build', name: 'renamed' }],
      ['remove', { agent: 'renamed' }],
      ['down', {}],
    ],
    keep: (stdout) => promisedEvents(stdout.match(/.+/g).map((line) => JSON.parse(line))),
  }),
  nsq('ls --json'),
  nsq('wait echo'),
  nsq('up'),
  nsq('sessions --json'),
  nsq('status --session other'),
  nsq('down'),
  nsq('up'),
  nsq('down --force'),
  nsq('down'),
  nsq('--foreground', { inTerminal: true, meanwhile: [['down', {}]] }),
];

export const SCRIPT: Step[] = [
  ...WITH_NO_HOST,
  ...PLAIN_COMMANDS,
  ...LAYOUT,
  ...TURNS,
  ...GUARD,
  ...LIFE,
  ...WORKTREES,
  ...TERMINALS,
  ...SOCKET,
  ...ENDINGS,
];

export function titleOf({ words, messages }: Step): string {
  if (words) return ['nsq', ...words].join(' ');
  const [{ type, name, args }] = messages;
  return type === 'call' ? `call ${name} ${JSON.stringify(args)}` : `message ${type}`;
}
