import * as z from 'zod/mini';
import { isBuiltInCli } from '../../../protocol/clis';
import { type Part, savedFlag, savedList, savedText, type SliceOf } from '../part';

const schema = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.string(),
  /** Its kind is a CLI from the config, and not one that another version of nsq has built in. */
  configured: savedFlag,
  cwd: z.string(),
  /** A CLI's own arguments, or the whole of a plain command. */
  args: savedList,
  /** No turn has begun since they were given, so a launch may still repeat all of them. */
  argumentsUnused: savedFlag,
  /** The one that it was started with, until the CLI says that the user has chosen another. */
  model: savedText,
  /** The `--env` values. */
  env: z._default(z.record(z.string(), z.string()), {}),
  /** The variables that locate the CLI's home. Null is one that was not set. */
  homeEnv: z._default(z.record(z.string(), z.nullable(z.string())), {}),
});

type IdentityEvent =
  | { type: 'renamed'; name: string }
  | { type: 'moved'; cwd: string }
  /** For its next launch. */
  | { type: 'command-changed'; args: string[] };

/** What the agent is called, and what it runs where. */
export const identity: Part<SliceOf<typeof schema>, IdentityEvent> = {
  schema,
  on(slice, event) {
    if (event.type === 'renamed') return { ...slice, name: event.name };
    if (event.type === 'moved') return { ...slice, cwd: event.cwd };
    if (event.type === 'command-changed') return { ...slice, args: event.args };
    if (event.type === 'guest-typed') return { ...slice, model: null, argumentsUnused: true };
    if (event.type === 'model-reported') return { ...slice, model: event.model };
    if (event.type === 'turn-began' && slice.argumentsUnused) return { ...slice, argumentsUnused: false };
    return slice;
  },
  describe: ({ id, name, kind, configured, cwd }) => ({
    id,
    name,
    kind,
    cwd,
    ...((configured || isBuiltInCli(kind)) && { cli: kind }),
  }),
};
