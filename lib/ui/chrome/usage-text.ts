// An agent's context and spending, in the sidebar's words.
import type { AgentInfo } from '../../protocol/agent-info';
import { budgetProgress } from '../../protocol/budget';
import { limitText, overBudgetText } from '../../protocol/limit-text';
import { contextFill, NOTHING_SPENT } from '../../protocol/usage';
import type { Span } from './spans';
import type { Role } from './theme';

/** How full its context is. */
export function contextSpans({ usage }: AgentInfo, when: 'always' | 'if nearly full'): Span[] {
  const fill = contextFill(usage);
  if (!fill || (when !== 'always' && !fill.isNearlyFull)) return [];
  return [[`${fill.percent}% `, fill.isNearlyFull ? 'attention' : 'muted']];
}

export function usageNotes(agent: AgentInfo): [text: string | false | null, role: Role][] {
  const { budget, usage, overBudget, limit } = agent;
  return [
    [limitText(agent), limit?.carriedOnBy ? 'attention' : 'bad'],
    [contextFill(usage)?.isNearlyFull === true && 'context nearly full', 'attention'],
    [overBudget === 'daily' && overBudgetText(agent), 'bad'],
    [budget && budgetProgress(budget, usage ?? NOTHING_SPENT), overBudget === 'own' ? 'bad' : 'muted'],
  ];
}
