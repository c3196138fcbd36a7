import type { Kind } from '../protocol/agent-info';
import type { Adapter } from './adapter';
import { claude } from './claude/adapter';
import { codex } from './codex/adapter';
import { command } from './plain/command';
import { shell } from './plain/shell';
import { opencode } from './opencode/adapter';
import { traceable } from './driver/trace';

export const adapters: Record<Kind, Adapter> = {
  claude: traceable(claude),
  codex: traceable(codex),
  opencode: traceable(opencode),
  command,
  shell,
};
