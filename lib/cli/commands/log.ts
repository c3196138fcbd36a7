import type { SessionPaths } from '../../protocol/paths';
import type { TimelineEntry } from '../../protocol/timeline';
import { parseSince } from '../../text/durations';
import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson } from '../output';
import { localTime, printTable } from '../table';

const TEXT_CHARS = 200;

type IsWanted = (entry: { at: string }) => boolean;

async function printRequests(paths: SessionPaths, agent: string, isWanted: IsWanted, json = false): Promise<void> {
  const requests = (await call(paths, 'log', { agent })).filter(isWanted);
  if (json) return printJson(requests);
  if (requests.length === 0) return print('No requests yet.');
  printTable(
    ['TIME', 'OUTCOME', 'BY', 'REQUEST'],
    requests.map(({ at, outcome, by, text }) => [localTime(at), outcome, by, text]),
  );
}

/** Straight from its file, so it needs no host. */
async function printTimeline(paths: SessionPaths, isWanted: IsWanted, json = false): Promise<void> {
  const { timelineFile } = await import('../../store/timeline-file');
  const entries = timelineFile(paths).parsed<TimelineEntry>().filter(isWanted);
  if (json) return printJson(entries);
  if (entries.length === 0) return print('Nothing has happened.');
  const detailOf = ({ text, by }: TimelineEntry): string => `${by ? `[${by}] ` : ''}${plainLine(text, TEXT_CHARS)}`;
  printTable(
    ['TIME', 'AGENT', 'EVENT', 'DETAIL'],
    entries.map((entry) => [localTime(entry.at), entry.agent, entry.event, detailOf(entry)]),
  );
}

export const log = defineCommand({
  name: 'log',
  positionals: '[agent]',
  summary: "Show what has happened in the session, or an agent's requests and who settled them",
  flags: { since: textFlag('Only from then on: 8h, 22:00 or 2026-03-01'), ...jsonFlag },
  examples: [
    ['nsq log --since 8h', 'The night, for all agents'],
    ['nsq log api', 'What dangerous mode granted while you were away'],
  ],
  run({ paths, words: [agent], flags: { since, json } }) {
    const sinceMs = since === undefined ? -Infinity : parseSince(since, '--since');
    const isWanted: IsWanted = ({ at }) => Date.parse(at) >= sinceMs;
    return agent === undefined ? printTimeline(paths, isWanted, json) : printRequests(paths, agent, isWanted, json);
  },
});
