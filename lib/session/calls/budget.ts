// The budget of the call `set`.
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import type { BudgetStanding } from '../../protocol/budget';
import { type Budget, NOTHING_SPENT } from '../../protocol/usage';
import type { Agent } from '../agent/agent';
import type { Session } from '../session';

export const budgetArg = z.strictObject({
  unit: z.enum(['tokens', 'dollars']),
  amount: z.number().check(z.positive()),
});

export function raisesBudget({ info: { budget: before } }: Agent, budget: Budget | null | undefined): boolean {
  if (!before || budget === undefined) return false;
  return budget?.unit !== before.unit || budget.amount > before.amount;
}

export async function checkBudget(agent: Agent, { unit }: Budget, session: Session): Promise<void> {
  const { name, cli } = agent;
  if (!cli)
    throw new Refusal('not-an-agent-cli', `${name} is not an agent CLI, so it spends nothing that nsq can count.`);
  if (!cli.can.countsUsage)
    throw new Refusal('reports-no-usage', `${name} does not tell nsq what it spends, so no budget could hold.`);
  await session.usage.catchUp([agent]);
  if (unit === 'tokens' || (agent.record.usage.reportsCost ?? cli.reportsCost)) return;
  throw new Refusal(
    'reports-no-cost',
    `${name} reports no cost, and nsq keeps no price list. Give a budget in tokens, such as 500k.`,
  );
}

export async function setBudget(agent: Agent, budget: Budget | null, session: Session): Promise<BudgetStanding> {
  agent.apply({ type: 'budget-set', budget });
  await session.usage.budgets.look();
  const { usage, overBudget, queued, queueHeld } = agent.info;
  return { limit: budget, spent: usage ?? NOTHING_SPENT, overBudget, queueHeld: queueHeld && queued > 0 };
}
