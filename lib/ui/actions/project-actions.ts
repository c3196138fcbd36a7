import type { ActionName } from '../../protocol/actions';
import { openProject } from '../dialogs/apply';
import { openCheck } from '../dialogs/check';
import type { ActionHandler } from './handler';

export const projectActions = {
  project: ({ workspace }) => workspace.holdInputFor(openProject(workspace, workspace.agent?.cwd ?? '.')),
  check: ({ workspace, agent }) => openCheck(workspace, agent),
  'send-check': ({ workspace, agent }) => workspace.calls.start('sendCheck', { agent: agent.id }),
} satisfies Partial<Record<ActionName, ActionHandler>>;
