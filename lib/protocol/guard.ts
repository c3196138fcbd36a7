import type { Guarded } from '../config/types';
import { Refusal } from '../errors/refusal';

const DEEDS: Record<Guarded, string> = {
  answer: 'answer a request',
  keys: 'type raw keys or slash commands into a pane',
  shell: 'type into a shell or a plain command',
  command: 'start a plain command or merge',
  dangerous: "use dangerous mode, or give a CLI's own arguments or --env",
  rm: 'remove an agent',
  down: 'shut the session down',
};

/** What an agent CLI is told when it tries, from its own pane, what would get round its permissions. */
export function guardRefusal(deed: Guarded): Refusal {
  return new Refusal(
    'guarded',
    `Refused: an agent may not ${DEEDS[deed]} from its own pane. Ask the user to do it. ` +
      `They can allow it with allow = ["${deed}"] under [security] in config.toml.`,
  );
}
