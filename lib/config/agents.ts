import { BUILT_IN_CLIS, isBuiltInCli, isCliKind, mayHaveBeenDescribed } from '../protocol/clis';
import { didYouMean } from '../text/nearest';
import { DEFAULTS } from './defaults';
import type { CliSettings, CliWords, Config } from './types';
import { isTable, Mistake, program, type Reader, table, words } from './values';

// It is typed after `nsq run`, in a list with commas too, and is the stem of an agent's name.
const NAME = /^[A-Za-z][\w.-]{0,31}$/;
const UNSET: CliWords & Omit<CliSettings, 'words'> = { command: [], args: [], prompt: [], resume: [], dangerous: [] };

const promptWords: Reader<string[]> = (value, path) => {
  const given = words(value, path);
  if (given.length === 0 || given.some((word) => word.includes('{prompt}'))) return given;
  throw new Mistake(path, 'must say where the prompt goes, as in ["--ask", "{prompt}"].');
};

const DESCRIPTION = { command: program, args: words, prompt: promptWords, resume: words, dangerous: words };

const describedCli: Reader<CliSettings> = (value, path) => {
  const name = path.at(-1) ?? '';
  if (!isTable(value)) throw new Mistake(path, 'is not a table. Put a line such as [agents.NAME] above it.');
  if (!NAME.test(name))
    throw new Mistake(
      path,
      'cannot be the name of a CLI. Use up to 32 letters, digits, "_", "." and "-", starting with a letter.',
    );
  if (!isCliKind(name)) throw new Mistake(path, 'is a kind of pane already. Choose another name.');
  const { command, args, ...asked } = table(UNSET, DESCRIPTION)(value, path);
  if (command.length > 0) return { command, args, words: asked };
  const guess = didYouMean(name, BUILT_IN_CLIS);
  throw new Mistake(path, `has no command.${guess} For a CLI of your own, add a line such as command = "${name}".`);
};

/** The tables `[agents.NAME]`. */
export const agents: Reader<Config['agents']> = (value, path) => {
  if (!isTable(value)) throw new Mistake(path, 'needs a name for each entry, in a line such as [agents.NAME].');
  const read = ([name, entry]: [string, unknown]): [string, CliSettings] => {
    if (!isBuiltInCli(name)) return [name, describedCli(entry, [...path, name])];
    const { command, args } = DEFAULTS.agents[name];
    if (mayHaveBeenDescribed(name)) {
      // The agents that were started from such a description still go by it.
      const { prompt, resume, dangerous, ...launch } = table({ ...UNSET, command, args }, DESCRIPTION)(entry, [
        ...path,
        name,
      ]);
      return [name, { ...launch, words: { prompt, resume, dangerous } }];
    }
    return [name, table({ command, args }, { command: program, args: words })(entry, [...path, name])];
  };
  return { ...DEFAULTS.agents, ...Object.fromEntries(Object.entries(value).map(read)) };
};
