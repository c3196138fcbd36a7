// The names of the registry in `agents/registry.ts`, apart from it so that a short command loads no adapter.

/** The agent CLIs that have an adapter. Any other is described in the config. */
export const BUILT_IN_CLIS = ['claude', 'codex', 'opencode', 'gemini', 'copilot', 'qwen'] as const;
export type BuiltInCli = (typeof BUILT_IN_CLIS)[number];

/** For a hint that needs a name or two. */
export const [SOME_CLI, OTHER_CLI] = BUILT_IN_CLIS;

export function isBuiltInCli(kind: string | undefined): kind is BuiltInCli {
  return BUILT_IN_CLIS.some((each) => each === kind);
}

/** Whether it got its adapter after a config could describe a CLI, so that a user may have one under this name. */
export function mayHaveBeenDescribed(kind: BuiltInCli): boolean {
  return !['claude', 'codex', 'opencode'].includes(kind);
}

/** Whether that kind of agent is an agent CLI, built in or from the config. */
export function isCliKind(kind: string | undefined): boolean {
  return Boolean(kind) && kind !== 'command' && kind !== 'shell';
}

/** Whether this version knows that kind without the config. */
export function isBuiltInKind(kind: string): kind is BuiltInCli | 'command' | 'shell' {
  return isBuiltInCli(kind) || kind === 'command' || kind === 'shell';
}
