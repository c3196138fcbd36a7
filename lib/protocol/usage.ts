// What agents spend, as scripts and the workspace see it. Whatever a CLI does not report is null.
import { dollarsText, tokensText } from '../text/amounts';

/** `input` leaves out cached tokens, and `cost` is in dollars. */
export interface Spending {
  input: number | null;
  output: number | null;
  cacheRead: number | null;
  cacheWrite: number | null;
  cost: number | null;
}

/** How many tokens the conversation takes up, and how many the model has room for. */
export interface Context {
  used: number | null;
  size: number | null;
}

export interface Usage extends Spending {
  context: Context | null;
}

export interface Budget {
  unit: 'tokens' | 'dollars';
  amount: number;
}

/** One of an account's limits, as its CLI last told it. */
export interface AccountLimit {
  cli: string;
  /** A mark that tells two accounts of one CLI apart. */
  account: string;
  /** Such as "5 hours". */
  window: string;
  usedPercent: number;
  /** ISO 8601. */
  resetsAt: string | null;
  reportedAt: string;
}

export const GROUPINGS = ['agent', 'day', 'repository', 'cli'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface UsageRow extends Spending {
  /** The agent's name, the local date, the repository's path or the CLI. Null for work outside any repository. */
  name: string | null;
  /** Only when the rows are agents. */
  id?: string;
  removed?: boolean;
}

/** What `nsq usage --json` prints. */
export interface UsageReport {
  rows: UsageRow[];
  total: Spending;
  /** The total has a cost, and some of the tokens were spent by agents that report none. */
  costIsPartial: boolean;
  limits: AccountLimit[];
  /** The session's, each with how much of it is used today. */
  dailyBudgets: (Budget & { used: number })[];
}

export const NOTHING_SPENT: Readonly<Spending> = {
  input: null,
  output: null,
  cacheRead: null,
  cacheWrite: null,
  cost: null,
};
export const SPENDING_FIELDS = Object.keys(NOTHING_SPENT) as (keyof Spending)[];

// The CLIs compact a conversation by themselves a little above this.
const NEARLY_FULL_PERCENT = 80;

/** Without what adding fractions leaves in the last digits. */
export const rounded = (amount: number): number => Math.round(amount * 1e8) / 1e8;

export function sumOf(all: Iterable<Partial<Spending>>): Spending {
  const sum = { ...NOTHING_SPENT };
  for (const each of all) {
    for (const field of SPENDING_FIELDS) {
      const amount = each[field];
      if (typeof amount === 'number') sum[field] = rounded((sum[field] ?? 0) + amount);
    }
  }
  return sum;
}

export function tokensOf({ input, output, cacheRead, cacheWrite }: Spending): number {
  return (input ?? 0) + (output ?? 0) + (cacheRead ?? 0) + (cacheWrite ?? 0);
}

/** Null unless the CLI has told both how much is used and how much fits. */
export function contextFill(usage: Usage | null | undefined): { percent: number; isNearlyFull: boolean } | null {
  const { used = null, size = null } = usage?.context ?? {};
  if (used === null || !size) return null;
  const percent = Math.min(100, Math.round((100 * used) / size));
  return { percent, isNearlyFull: percent >= NEARLY_FULL_PERCENT };
}

/** "1.2M tokens, $3.40". Null if nothing is known. */
export function spendingText(spent: Spending | null | undefined): string | null {
  if (!spent || tokensOf(spent) === 0) return null;
  return `${tokensText(tokensOf(spent))} tokens${spent.cost === null ? '' : `, ${dollarsText(spent.cost)}`}`;
}
