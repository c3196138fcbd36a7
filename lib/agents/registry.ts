import { isKind, type Kind } from '../protocol/agent-info';
import type { Adapter } from './adapter';
import { claude } from './kinds/claude/adapter';
import { codex } from './kinds/codex/adapter';
import { command } from './kinds/plain/command';
import { shell } from './kinds/shell/adapter';
import { opencode } from './kinds/opencode/adapter';
import { traceable } from './driver/trace';

export const adapters: Record<Kind, Adapter> = {
  claude: traceable(claude),
  codex: traceable(codex),
  opencode: traceable(opencode),
  command,
  shell,
};

/** A kind that another version of nsq saved is never started. It keeps its pane, as a plain command does. */
export function adapterFor(kind: string): Adapter {
  return isKind(kind) ? adapters[kind] : command;
}
