import { progressText } from '../../protocol/budget';
import { accountLimitName } from '../../protocol/limit-text';
import { configFile, type SessionPaths } from '../../protocol/paths';
import { type Grouping, GROUPINGS, type Spending, type UsageReport, type UsageRow } from '../../protocol/usage';
import { dollarsText, tokensText } from '../../text/amounts';
import { clockTime, parseSince } from '../../text/durations';
import { tryCall } from '../client';
import { defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson, write } from '../output';

const NOT_REPORTED = '-';

function amountsOf({ input, output, cacheRead, cacheWrite, cost }: Spending): string[] {
  const tokens = [input, output, cacheRead, cacheWrite].map((each) =>
    each === null ? NOT_REPORTED : tokensText(each),
  );
  return [...tokens, cost === null ? NOT_REPORTED : dollarsText(cost)];
}

const nameOf = ({ name, id, removed }: UsageRow): string =>
  `${name ?? 'no repository'}${removed ? ` (${id}, removed)` : ''}`;

async function printReport(
  { rows, total, costIsPartial, limits, dailyBudgets }: UsageReport,
  by: Grouping,
): Promise<void> {
  const { printTable } = await import('../table');
  const lines = [...rows.map((row) => [nameOf(row), ...amountsOf(row)]), ['total', ...amountsOf(total)]];
  if (rows.length === 0) print('Nothing has been spent.');
  else printTable([by.toUpperCase(), 'INPUT', 'OUTPUT', 'CACHE READ', 'CACHE WRITE', 'COST'], lines);
  if (costIsPartial) print('The cost leaves out the agents whose CLI reports none.');
  for (const budget of dailyBudgets) print(`Daily budget: ${progressText(budget, budget.used)}.`);
  if (limits.length === 0) return;
  write('\n');
  printTable(
    ['LIMIT', 'USED', 'RESETS'],
    limits.map((limit) => [
      accountLimitName(limit, limits),
      `${Math.round(limit.usedPercent)}%`,
      limit.resetsAt ? clockTime(limit.resetsAt) : NOT_REPORTED,
    ]),
  );
}

async function withHostDown(paths: SessionPaths, by: Grouping, sinceMs?: number): Promise<UsageReport> {
  const [{ usageReport }, { ConfigFile }] = await Promise.all([
    import('../../store/usage-report'),
    import('../../config/config-file'),
  ]);
  const { config } = await ConfigFile.read(configFile(paths.home));
  return usageReport(paths, config.usage.daily_budget, by, sinceMs);
}

export const usage = defineCommand({
  name: 'usage',
  summary: "Show the tokens and dollars that the session's agents have spent, and their accounts' limits",
  flags: {
    since: textFlag('Only from then on: 8h, 22:00 or 2026-03-01'),
    by: { ...textFlag('What the rows are; agent if not given'), choices: GROUPINGS },
    ...jsonFlag,
  },
  examples: [
    ['nsq usage --since 8h', 'The night, for each agent, removed ones too'],
    ['nsq usage --by day', 'Each day, in local time'],
  ],
  async run({ paths, flags: { since, by = 'agent', json } }) {
    const sinceMs = since === undefined ? undefined : parseSince(since, '--since');
    const report = (await tryCall(paths, 'usage', { by, sinceMs }))?.result ?? (await withHostDown(paths, by, sinceMs));
    return json ? printJson(report) : printReport(report, by);
  },
});
