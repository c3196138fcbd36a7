// What a repository's nsq.toml may say. It comes from a clone, so it has no key that lifts a permission.
import { BUILT_IN_CLIS, type BuiltInCli, SOME_CLI } from '../protocol/clis';
import { LIMITS } from '../protocol/limits';
import { DEFAULTS } from './defaults';
import { parseToml } from './parse';
import { readWorktree } from './settings';
import type { ProjectSettings } from './types';
import { boolean, isTable, Mistake, oneOf, type Reader, shellCommand, table, text } from './values';

export const NO_SETTINGS: Readonly<ProjectSettings> = { check: null, worktree: null, services: [], agents: [] };

const SERVICE = { command: null as string[] | null, worktrees: false };
const AGENT = {
  cli: null as BuiltInCli | null,
  prompt: null as string | null,
  model: null as string | null,
  worktree: false,
};
const OUTLINE = { check: null, worktree: DEFAULTS.worktree, 'services.NAME': SERVICE, 'agents.NAME': AGENT };
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u;

function refuseKeys(value: unknown, path: string[], keys: string[], why: string): void {
  const found = isTable(value) && keys.find((key) => Object.hasOwn(value, key));
  if (found) throw new Mistake([...path, found], why);
}

const NEVER_HERE = "cannot be set in a project's file, which never changes what an agent may do. Take it out.";

/** The tables `[section.NAME]`, in the order of the file. */
function named<T>(read: Reader<T>): Reader<(T & { name: string })[]> {
  return (value, path) => {
    const noName = `needs a name for each entry, in a line such as [${path.join('.')}.NAME].`;
    if (!isTable(value)) throw new Mistake(path, noName);
    return Object.entries(value).map(([name, entry]) => {
      if (!isTable(entry)) throw new Mistake([...path, name], `is not a table: [${path.join('.')}] ${noName}`);
      if (!NAME.test(name) || name.length > LIMITS.nameLength) {
        const rule = `Use up to ${LIMITS.nameLength} letters, digits, "_", "." and "-", starting with a letter or a digit.`;
        throw new Mistake([...path, name], `cannot be the name of a pane. ${rule}`);
      }
      return { name, ...read(entry, [...path, name]) };
    });
  };
}

const model: Reader<string> = (value, path) => {
  const name = text(value, path).trim();
  // With a dash in front, a CLI would take it for a flag.
  if (/^[^-\s]\S*$/.test(name)) return name;
  throw new Mistake(path, 'must be the name of a model, in one word.');
};

const serviceCommand: Reader<string[] | null> = (value, path) => {
  const isPort = (word: unknown): boolean => typeof word === 'string' && /^\S*\$\{?NSQ_PORT\}?$/.test(word);
  if (Array.isArray(value) && value.some(isPort))
    throw new Mistake(path, 'is a list, and no shell puts the port in for $NSQ_PORT there. Write it as one text.');
  return shellCommand(value, path);
};

const services = named((value, path) => {
  const { command, worktrees } = table(SERVICE, { command: serviceCommand, worktrees: boolean })(value, path);
  if (!command) throw new Mistake(path, 'has no command. Add a line such as command = "npm run dev".');
  return { command, worktrees };
});

const agents = named((value, path) => {
  refuseKeys(value, path, ['dangerous', 'args', 'env'], NEVER_HERE);
  const readers = { cli: oneOf(BUILT_IN_CLIS), prompt: text, model, worktree: boolean };
  const { cli, ...rest } = table(AGENT, readers)(value, path);
  if (!cli) throw new Mistake(path, `has no cli. Add a line such as cli = "${SOME_CLI}".`);
  return { cli, ...rest };
});

function readProject(value: unknown): ProjectSettings {
  refuseKeys(value, [], ['security', 'dangerous'], NEVER_HERE);
  const usersOwn = Object.keys(DEFAULTS).filter((key) => !Object.hasOwn(NO_SETTINGS, key));
  refuseKeys(value, [], usersOwn, "is each user's own setting. Move it to config.toml.");
  const readers = { check: shellCommand, worktree: readWorktree, services, agents };
  const settings = table<ProjectSettings>(NO_SETTINGS, readers)(value, []);
  const twice = settings.agents.find(({ name }) => settings.services.some((service) => service.name === name));
  if (twice) throw new Mistake(['agents', twice.name], 'has the name of a service. Rename one of them.');
  return settings;
}

export function parseProject(toml: string, file: string): Promise<ProjectSettings> {
  return parseToml(toml, file, OUTLINE, readProject);
}
