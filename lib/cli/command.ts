import type { InferredOptionTypes, Options } from 'yargs';
import type { SessionPaths } from '../protocol/paths';

interface Invocation<Flags> {
  paths: SessionPaths;
  /** The positional arguments, as typed. */
  words: string[];
  /** What follows `--`, for a command that `passesOn`. */
  rest: string[];
  flags: Flags;
  /** Every argument before `--`, for a command whose flags have an order. */
  line: string[];
}

/** One shell command. Its help, its completion and its row in the manual all come from this. */
export interface Command<Flags extends Record<string, Options> = Record<string, Options>> {
  name: string;
  aliases?: string[];
  /** As yargs writes them: `<needed>`, `[optional]`, `<several..>`. */
  positionals?: string;
  summary: string;
  flags?: Flags;
  /** What follows `--` belongs to another program. Elsewhere it is more positionals. */
  passesOn?: boolean;
  /** The words that complete a positional, by its name. `agent` and `agents` complete by themselves. */
  choices?: Record<string, readonly string[]>;
  /** Where the positionals depend on the first: those that follow it, in capitals or as `a|b`. */
  positionalsAfter?(first: string): string[];
  examples: [line: string, does: string][];
  /** Resolves to the exit code, or to nothing for 0. */
  run(invocation: Invocation<InferredOptionTypes<Flags>>): Promise<number | void> | void;
}

export function defineCommand<const Flags extends Record<string, Options>>(command: Command<Flags>): Command {
  return command;
}

export const jsonFlag = { json: { type: 'boolean', describe: 'Print JSON' } } as const;

export const keepEnvFlag = {
  'keep-env': { type: 'boolean', describe: "Keep the environment of its last launch, in place of this shell's" },
} as const;

export const textFlag = (describe: string): { type: 'string'; requiresArg: true; describe: string } => ({
  type: 'string',
  requiresArg: true,
  describe,
});

/** "api,web" as its names. */
export const agentList = (word = ''): string[] =>
  word
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);

export const SESSION_FLAG = {
  session: { ...textFlag('The session; NSQ_SESSION or "default" if not given'), alias: 's' },
};

export function commandNamed(commands: readonly Command[], word: string): Command | undefined {
  return commands.find(({ name, aliases }) => name === word || aliases?.includes(word));
}
