// Finding, opening and following the pull request of a branch that has been pushed.
import * as z from 'zod/mini';
import { Refusal } from '../errors/refusal';
import type { PullRequest } from '../protocol/agent-info';
import { plainLine } from '../text/plain';
import type { Gh } from './gh';
import type { Git } from './git';
import { type PushPlan, remoteNameOf } from './push';
import type { WorktreeRecord } from './records';
import { baseOf, requireTarget } from './target';

const PULL_REQUEST_URL = /^https?:\/\/\S+\/pull\/(\d+)$/m;
const PASSED = ['SUCCESS', 'NEUTRAL', 'SKIPPED'];
// A check run has no conclusion until it has ended.
const UNDECIDED = ['', 'PENDING', 'EXPECTED', 'STALE'];
// GitHub takes no longer title or body.
const TITLE_LENGTH = 256;
const BODY_LENGTH = 65_000;

const url = z.string().check(z.regex(PULL_REQUEST_URL));
const repositorySchema = z.object({ url: z.string() });
const listSchema = z.array(
  z.object({
    number: z.int(),
    url,
    baseRefName: z.string(),
    headRepositoryOwner: z.nullish(z.object({ login: z.optional(z.string()) })),
  }),
);

const text = z.nullish(z.string());
/** A check run has a name and a conclusion, and the older commit status a context and a state. */
const checkSchema = z.object({
  name: text,
  workflowName: text,
  conclusion: text,
  context: text,
  state: text,
  startedAt: text,
});
const viewSchema = z.object({
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  statusCheckRollup: z.nullish(z.array(checkSchema)),
});

type Check = z.infer<typeof checkSchema>;

export interface OpenPullRequest extends Pick<PullRequest, 'number' | 'url'> {
  base: string;
  /** False if it was there already. */
  isNew: boolean;
}

/** From `https://host/OWNER/name` or `git@host:OWNER/name.git`. */
const ownerIn = (address: string): string => /([^/:]+)\/[^/]+\/?$/.exec(address)?.[1]?.toLowerCase() ?? '';

/** One commit speaks for itself. Several get `subject`, and are listed. */
async function wordingOf(git: Git, base: string, subject: string): Promise<{ title: string; body: string }> {
  const log = [
    'log',
    '-z',
    '--reverse',
    '--no-merges',
    '--no-show-signature',
    '--format=%s%n%b',
    `${base}..HEAD`,
    '--',
  ];
  const commits = (await git.list(...log)).map((message) => message.split('\n'));
  const [[title = '', ...body] = []] = commits;
  if (commits.length === 1 && title.trim()) return { title, body: body.join('\n').trim() };
  return { title: subject, body: commits.map(([each]) => `- ${each}`).join('\n') };
}

/** The open pull request of the branch, which is opened if there is none. gh chooses the repository, as it always does. */
export async function openPullRequest(
  git: Git,
  gh: Gh,
  record: WorktreeRecord,
  { branch, remote }: PushPlan,
  subject: string,
): Promise<OpenPullRequest> {
  const repository = (await gh.json(['repo', 'view', '--json=url'], repositorySchema)).url;
  // A push URL can be a mirror's or a path, so the owner is that of the URL which gh itself reads.
  const owner = ownerIn((await git.ask('remote', 'get-url', '--', remote)) ?? remote);
  const target = await requireTarget(git, record);
  const base = await remoteNameOf(git, target);

  const fields = '--json=number,url,baseRefName,headRepositoryOwner';
  const listed = await gh.json(['pr', 'list', `--repo=${repository}`, `--head=${branch}`, fields], listSchema);
  // Any fork can have a branch of this name.
  const own = listed.filter(({ headRepositoryOwner }) => headRepositoryOwner?.login?.toLowerCase() === owner);
  const found = own.find(({ baseRefName }) => baseRefName === base) ?? own[0];
  if (found) return { number: found.number, url: found.url, base: found.baseRefName, isNew: false };

  const { title, body } = await wordingOf(git, await baseOf(git, record, target, 'HEAD'), subject);
  const head = owner === ownerIn(repository) ? branch : `${owner}:${branch}`;
  const place = [`--repo=${repository}`, `--base=${base}`, `--head=${head}`];
  const wording = [`--title=${plainLine(title, TITLE_LENGTH)}`, '--body-file=-'];
  const printed = await gh.text(['pr', 'create', ...place, ...wording], body.slice(0, BODY_LENGTH));
  const [address, number] = PULL_REQUEST_URL.exec(printed) ?? [];
  if (address === undefined) throw new Refusal('gh-failed', `gh named no pull request: ${plainLine(printed, 200)}`);
  return { number: Number(number), url: address, base, isNew: true };
}

const resultOf = ({ conclusion, state }: Check): string => conclusion || state || '';

/** A run that has not ended is the latest, even if it has yet to start. */
function startOf(check: Check): number {
  return resultOf(check) === '' ? Number.MAX_SAFE_INTEGER : Date.parse(check.startedAt ?? '') || 0;
}

function stateOfChecks(checks: Check[]): PullRequest['checks'] {
  // A check that was run again is listed each time, and its latest run counts.
  const results = new Map<string, string>();
  for (const check of checks.toSorted((one, other) => startOf(one) - startOf(other))) {
    results.set(JSON.stringify([check.workflowName, check.name, check.context]), resultOf(check));
  }
  if (results.size === 0) return 'none';
  const unpassed = [...results.values()].filter((result) => !PASSED.includes(result));
  if (unpassed.length === 0) return 'passing';
  return unpassed.every((result) => UNDECIDED.includes(result)) ? 'pending' : 'failing';
}

/** It needs no repository, so `gh` can be in any folder. */
export async function askAboutPullRequest(gh: Gh, address: string): Promise<Pick<PullRequest, 'state' | 'checks'>> {
  const view = await gh.json(['pr', 'view', '--json=state,statusCheckRollup', '--', address], viewSchema);
  const states = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const;
  return { state: states[view.state], checks: stateOfChecks(view.statusCheckRollup ?? []) };
}
