import { percentile, type Row, type Samples, type Work } from './work';

export const HEADING = [
  '| Work | nsq | tmux | zellij | Ratio (target) | Met |',
  '| --- | --- | --- | --- | --- | --- |',
].join('\n');

const figure = (value: number) => String(Number(value.toPrecision(value >= 100 ? 3 : 2)));

/** Its figure over all runs, then the least and the most that one run gave. */
function summary(runs: Samples[] | undefined, key: string, row: Row): { value: number; text: string } | undefined {
  if (!runs?.length) return undefined;
  const of = (samples: number[]) => percentile(samples, row.percentile ?? 50);
  const each = runs.map((run) => run[row.from ?? key]);
  const value = of(each.flat());
  const spread = runs.length > 1 ? ` (${figure(Math.min(...each.map(of)))}-${figure(Math.max(...each.map(of)))})` : '';
  return { value, text: `${figure(value)}${spread}` };
}

/** The Markdown rows of one piece of work, from the runs of each multiplexer. */
export function rowsOf(work: Work, results: Record<string, Samples[]>): string[] {
  return Object.entries(work.rows).map(([key, row]) => {
    const [nsq, tmux, zellij] = ['nsq', 'tmux', 'zellij'].map((name) => summary(results[name], key, row));
    const others = {
      tmux: tmux?.value,
      zellij: zellij?.value,
      faster: tmux && zellij && Math.min(tmux.value, zellij.value),
    };
    const checks = (row.targets ?? []).map(({ of, times }) => {
      const base = of in work.rows ? summary(results.nsq, of, work.rows[of])?.value : others[of];
      const ratio = nsq && base ? nsq.value / base : undefined;
      return {
        text: `${ratio === undefined ? '?' : figure(ratio)}x ${of === 'faster' ? 'the faster' : of} (${times})`,
        met: ratio && ratio <= times,
      };
    });
    if (row.limit !== undefined) checks.push({ text: `(${figure(row.limit)})`, met: nsq && nsq.value <= row.limit });
    const verdict = checks
      .map(({ met }) => (met === undefined ? 'not measured' : met === false ? '**no**' : 'yes'))
      .join(', ');
    const cells = [nsq, tmux, zellij].map((each) => each?.text ?? '');
    return `| ${[`${row.label}, ${row.unit}`, ...cells, checks.map(({ text }) => text).join(', '), verdict].join(' | ')} |`;
  });
}
