import type { Kind } from '../protocol/agent-info';
import type { Adapter } from './adapter';
import { claude } from './claude/adapter';
import { command } from './command/command';
import { shell } from './command/shell';

export const adapters: Partial<Record<Kind, Adapter>> = { claude, command, shell };
