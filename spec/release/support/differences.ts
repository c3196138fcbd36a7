/** A wording of the release that has changed on purpose. Both texts are exact, and may be a part of a message. */
interface Rewording {
  released: string;
  today: string;
  why: string;
}

export const REWORDINGS: Rewording[] = [
  {
    released: 'claude|codex|opencode [PROMPT]',
    today: 'claude|codex|opencode|gemini|copilot|qwen [PROMPT]',
    why: 'The advice names every built-in CLI.',
  },
  {
    released: 'may not type raw keys',
    today: "may not move the user's focus, or type raw keys",
    why: 'The refusal names all that "keys" allows.',
  },
  {
    released: 'use dangerous mode, or give',
    today: 'use dangerous mode, reach an agent that has it on, or give',
    why: 'The refusal names all that "dangerous" allows.',
  },
  {
    released: 'the branch fix are removed.',
    today: 'the branch fix are removed. For 14 days, `nsq worktrees --restore fix` undoes that.',
    why: 'A removed worktree goes to the trash.',
  },
  {
    released: 'start a plain command or merge',
    today: 'start a plain command, apply nsq.toml, or check, commit, merge or push',
    why: 'The refusal names all that "command" allows.',
  },
  {
    released: 'Run `nsq down && nsq up` to restart it; conversations resume.',
    today: 'Run `nsq reload` to hand the session to this nsq; the agents keep running.',
    why: 'A host can now be replaced while its agents run.',
  },
];

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

function reworded(text: string, rewordings: Rewording[]): string {
  return rewordings.reduce((rest, { released, today }) => rest.replaceAll(released, today), text);
}

/** Each place where today's value does not hold the released one. An object may gain fields; a list may not grow. */
export function differences(released: unknown, today: unknown, path = '', rewordings = REWORDINGS): string[] {
  const sameShape =
    isObject(released) &&
    isObject(today) &&
    Array.isArray(released) === Array.isArray(today) &&
    (!Array.isArray(released) || released.length === (today as unknown[]).length);
  if (sameShape)
    return Object.keys(released).flatMap((key) => differences(released[key], today[key], `${path}.${key}`, rewordings));
  if (today === released || (typeof released === 'string' && today === reworded(released, rewordings))) return [];
  return [`${path}: was ${JSON.stringify(released)}, is ${JSON.stringify(today)}`];
}
