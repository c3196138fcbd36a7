import { wrongUsage } from '../errors/refusal';
import { dollarsText, tokensText } from '../text/amounts';
import { plainLine } from '../text/plain';
import { type Budget, type Spending, tokensOf } from './usage';

export const BUDGET_EXAMPLES = 'a number of tokens, such as 500k or 2.5m, or of dollars, such as $5';

const BUDGET = /^(\$?) *((?:\d{1,3}(?:[,_]\d{3})+|\d+)(?:\.\d+)?|\.\d+) *([kmb]?) *(\$|usd|tokens)?$/;
const SCALES: Record<string, number> = { '': 1, k: 1e3, m: 1e6, b: 1e9 };
// No response is this small, so a smaller number is dollars that have lost their sign.
const FEWEST_TOKENS = 100;

/** Null if it is none. */
export function parseBudget(text: string): Budget | null {
  const [, sign, digits, scale = '', unit] = BUDGET.exec(text.trim().toLowerCase()) ?? [];
  if (digits === undefined || (sign && unit === 'tokens')) return null;
  const amount = Number(digits.replace(/[,_]/g, '')) * (SCALES[scale] ?? 1);
  if (!Number.isFinite(amount)) return null;
  if (sign || unit === '$' || unit === 'usd') return amount > 0 ? { unit: 'dollars', amount } : null;
  return amount >= FEWEST_TOKENS ? { unit: 'tokens', amount: Math.round(amount) } : null;
}

export function spentOf({ unit }: Budget, spending: Spending): number {
  return unit === 'tokens' ? tokensOf(spending) : (spending.cost ?? 0);
}

export function isSpent(budget: Budget, spending: Spending): boolean {
  return spentOf(budget, spending) >= budget.amount;
}

function budgetText({ unit, amount }: Budget): string {
  return unit === 'tokens' ? `${tokensText(amount)} tokens` : dollarsText(amount);
}

/** "120k of 500k tokens". */
export function progressText(budget: Budget, used: number): string {
  return `${budget.unit === 'tokens' ? tokensText(used) : dollarsText(used)} of ${budgetText(budget)}`;
}

export function budgetProgress(budget: Budget, spending: Spending): string {
  return progressText(budget, spentOf(budget, spending));
}

/** An agent's budget as it has just been set. */
export interface BudgetStanding {
  limit: Budget | null;
  spent: Spending;
  overBudget: 'own' | 'daily' | null;
  queueHeld: boolean;
}

export function budgetSentence(name: string, { limit, spent, overBudget, queueHeld }: BudgetStanding): string {
  const standing = limit ? `${name} has used ${budgetProgress(limit, spent)}` : `${name} has no budget`;
  if (overBudget === 'own') return `${standing}, so it does no more work.`;
  if (overBudget === 'daily') return `${standing}, but the session's daily budget is spent.`;
  return `${standing}.${queueHeld ? ' Its queue is still held.' : ''}`;
}

/** What a user has typed: a budget, or null for "off". */
export function readBudget(text: string, subject: string): Budget | null {
  if (/^\s*(off|none)\s*$/i.test(text)) return null;
  const budget = parseBudget(text);
  if (budget) return budget;
  const hint = text === '' || /^[\d.]+$/.test(text) ? " In a shell, dollars need single quotes: '$5'." : '';
  throw wrongUsage(`${subject} takes ${BUDGET_EXAMPLES}, or off, and not "${plainLine(text, 40)}".${hint}`);
}
