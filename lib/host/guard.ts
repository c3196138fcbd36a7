import type { Guarded } from '../config/types';
import { isCliKind } from '../protocol/agent-info';
import type { Args, CallName } from '../protocol/calls';
import { guardRefusal } from '../protocol/guard';
import type { Caller } from '../protocol/program';
import type { Agent } from '../session/agent';
import { cleanPrompt } from '../session/sending';
import type { Session } from '../session/session';

type Deeds = (Guarded | false)[];

/** The CLIs run a prompt that starts with "!" in a shell, and one that starts with "/" can change their mode. */
function deedsOfPrompt(prompt: string): Deeds {
  const first = prompt.trim() && cleanPrompt(prompt).trimStart()[0];
  return [first === '!' && 'shell', first === '/' && 'keys'];
}

function deedsOfSending(target: Agent, prompt: string): Deeds {
  return target.adapter.cli ? [target.info.dangerous && 'dangerous', ...deedsOfPrompt(prompt)] : ['shell'];
}

const startsCommand = ({ agent }: { agent: string }, session: Session): Deeds => [
  !session.find(agent).adapter.cli && 'command',
];

const RULES: { [Name in CallName]?: (args: Args<Name>, session: Session) => Deeds } = {
  answer: () => ['answer'],
  keys: () => ['keys'],
  // The user's next keys would land in a pane of the agent's choosing.
  focus: () => ['keys'],
  send: ({ agents, text }, session) => agents.flatMap((name) => deedsOfSending(session.find(name), text)),
  run: ({ kind, dangerous, args = [], env = {}, prompt = '' }) =>
    isCliKind(kind)
      ? [
          (dangerous === true || args.length > 0 || Object.keys(env).length > 0) && 'dangerous',
          ...deedsOfPrompt(prompt),
        ]
      : ['command'],
  start: startsCommand,
  restart: startsCommand,
  split: () => ['command'],
  newTab: () => ['command'],
  merge: () => ['command'],
  set: ({ dangerous }) => [dangerous === true && 'dangerous'],
  remove: () => ['rm'],
  down: () => ['down'],
};

function isAgentCli({ env }: Caller, session: Session): boolean {
  return (
    isCliKind(env.NSQ_KIND) || session.agents.some(({ id, adapter }) => id === env.NSQ_AGENT && adapter.cli !== null)
  );
}

export function guardDeeds(deeds: () => Deeds, caller: Caller, session: Session): void {
  if (!isAgentCli(caller, session)) return;
  const { allow } = session.surroundings.config.security;
  const forbidden = deeds().find((deed) => deed && !allow.includes(deed));
  if (forbidden) throw guardRefusal(forbidden);
}

/** Stops accidents, not a program that means harm: that one runs as the user, and can change its environment. */
export function guardCall<Name extends CallName>(name: Name, args: Args<Name>, caller: Caller, session: Session): void {
  guardDeeds(() => RULES[name]?.(args, session) ?? [], caller, session);
}
