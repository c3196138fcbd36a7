// What a session has spent, from its files alone, so that it needs no host.
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { spentOf } from '../protocol/budget';
import type { SessionPaths } from '../protocol/paths';
import {
  type AccountLimit,
  type Budget,
  type Grouping,
  type Spending,
  sumOf,
  tokensOf,
  type UsageReport,
  type UsageRow,
} from '../protocol/usage';
import { type Expense, UsageLedger } from './usage-ledger';

const Limit = z.object({
  cli: z.string(),
  account: z.string(),
  window: z.string(),
  usedPercent: z.number(),
  resetsAt: z.nullable(z.string()),
  reportedAt: z.string(),
});
export const SavedLimits = z.object({ limits: z._default(z.array(Limit), []) });

export const ledgerFile = (paths: SessionPaths, agentId: string): string => join(paths.usage, `${agentId}.jsonl`);
export const limitsFile = (paths: SessionPaths): string => join(paths.usage, 'limits.json');

/** A limit that has been reset since says nothing of now. */
export const isCurrent = ({ resetsAt }: AccountLimit): boolean =>
  resetsAt === null || Date.parse(resetsAt) > Date.now();

/** By the id of each agent, less those that have written nothing since then. */
export async function readLedgers(paths: SessionPaths, sinceMs: number): Promise<Map<string, UsageLedger>> {
  const ledgers = new Map<string, UsageLedger>();
  for (const name of await readdir(paths.usage).catch(() => [])) {
    const file = join(paths.usage, name);
    const stats = name.endsWith('.jsonl') ? await stat(file).catch(() => null) : null;
    if (stats && stats.mtimeMs >= sinceMs) ledgers.set(basename(name, '.jsonl'), await UsageLedger.read(file));
  }
  return ledgers;
}

function readLimits(paths: SessionPaths): Promise<AccountLimit[]> {
  return readFile(limitsFile(paths), 'utf8')
    .then((text) => SavedLimits.parse(JSON.parse(text)).limits.filter(isCurrent))
    .catch(() => []);
}

export const lastMidnightMs = (): number => new Date().setHours(0, 0, 0, 0);

export function spentToday(ledgers: Iterable<UsageLedger>): Spending {
  return sumOf([...ledgers].map((ledger) => ledger.usageBetween(lastMidnightMs(), Infinity)));
}

async function withUse(budgets: Budget[], paths: SessionPaths): Promise<UsageReport['dailyBudgets']> {
  if (budgets.length === 0) return [];
  const today = spentToday((await readLedgers(paths, lastMidnightMs())).values());
  return budgets.map((budget) => ({ ...budget, used: spentOf(budget, today) }));
}

function headingOf(
  by: Grouping,
  id: string,
  { owner }: UsageLedger,
  { atMs, cli }: Expense,
): Omit<UsageRow, keyof Spending> {
  // Swedish dates are ISO 8601, in local time.
  if (by === 'day') return { name: new Date(atMs).toLocaleDateString('sv') };
  if (by === 'agent') return { name: owner?.name ?? id, id, removed: owner?.removed ?? false };
  return { name: by === 'cli' ? cli : (owner?.repository ?? null) };
}

/** Days in order, and any other rows with the most tokens first. */
export async function usageReport(
  paths: SessionPaths,
  budgets: Budget[],
  by: Grouping,
  sinceMs = 0,
): Promise<UsageReport> {
  const groups = new Map<string, UsageRow>();
  let hasUnpriced = false;
  for (const [id, ledger] of await readLedgers(paths, sinceMs)) {
    const expenses = ledger.expenses.filter(({ atMs }) => atMs >= sinceMs);
    hasUnpriced ||= expenses.length > 0 && expenses.every(({ cost }) => cost === null);
    for (const expense of expenses) {
      const heading = headingOf(by, id, ledger, expense);
      const key = JSON.stringify(heading);
      groups.set(key, { ...heading, ...sumOf([groups.get(key) ?? {}, expense]) });
    }
  }
  const rows = [...groups.values()].filter((row) => tokensOf(row) > 0 || row.cost);
  rows.sort((a, b) => (by === 'day' ? 0 : tokensOf(b) - tokensOf(a)) || (a.name ?? '').localeCompare(b.name ?? ''));
  const total = sumOf(rows);
  return {
    rows,
    total,
    costIsPartial: hasUnpriced && total.cost !== null,
    limits: await readLimits(paths),
    dailyBudgets: await withUse(budgets, paths),
  };
}
