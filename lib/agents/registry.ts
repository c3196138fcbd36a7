import { type BuiltInCli, isBuiltInKind } from '../protocol/clis';
import type { Adapter } from './adapter';
import { claude } from './kinds/claude/adapter';
import { codex } from './kinds/codex/adapter';
import { configured } from './kinds/configured/adapter';
import { gemini } from './kinds/gemini/adapter';
import { copilot } from './kinds/copilot/adapter';
import { command } from './kinds/plain/command';
import { shell } from './kinds/shell/adapter';
import { opencode } from './kinds/opencode/adapter';
import { qwen } from './kinds/qwen/adapter';
import { traceable } from './driver/trace';

export const adapters: Record<BuiltInCli | 'command' | 'shell', Adapter> = {
  claude: traceable(claude),
  codex: traceable(codex),
  opencode: traceable(opencode),
  gemini: traceable(gemini),
  copilot: traceable(copilot),
  qwen: traceable(qwen),
  command,
  shell,
};

/** A kind that another version of nsq saved is never started. It keeps its pane, as a plain command does. */
export function adapterFor(kind: string): Adapter {
  return isBuiltInKind(kind) ? adapters[kind] : command;
}

/** As `adapterFor`, for an agent that may have been started from the config. It stays so if its CLI gets an adapter. */
export function adapterOf(identity: { kind: string; configured: boolean }): Adapter {
  return identity.configured ? configured : adapterFor(identity.kind);
}
