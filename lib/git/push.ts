// Pushes a worktree's branch to the branch of the same name on the user's push remote. It never forces.
import { Refusal } from '../errors/refusal';
import { plainLine, plainText } from '../text/plain';
import { changesSince } from './changes';
import { listed } from './files';
import { complaint, type Git, type GitResult, lastWords } from './git';
import { withUsersHooks } from './hooks';
import type { WorktreeRecord } from './records';
import { notWork } from './set-up-files';
import { unpushedPointers } from './submodules';
import { baseOf, findTarget, requireOwnBranch, startOfWork, type Target } from './target';

// A job has no terminal, so these programs would ask in a window that the user may never see. An empty GIT_ASKPASS
// also overrides core.askPass. Credential helpers and the SSH agent still answer.
const NO_PROMPTS = {
  GIT_ASKPASS: '',
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  // The failures below are known by their English words.
  LANGUAGE: 'en',
};

const LOGIN_FAILURES: [said: RegExp, cause: string][] = [
  [
    /Host key verification failed/,
    "SSH does not trust that host's key, and cannot ask here. Connect to it once in a terminal, then push again.",
  ],
  [
    /Permission denied \([\w,@.-]+\)/,
    'SSH has no key that the host takes, and cannot ask for a passphrase here. Add your key to your SSH agent.',
  ],
  [
    /could not read (Username|Password)|unable to get password|Authentication failed/,
    'It wants a login that git does not have, and git cannot ask here. Store one with a credential helper.',
  ],
];

// Enough for a server's link to a new merge request.
const REMARKS_KEPT = 10;

export interface Pushed {
  branch: string;
  /** Its name, or a URL without the login. */
  remote: string;
  commit: string;
  outcome: 'created' | 'updated' | 'up-to-date';
  /** How many changed files are in no commit. */
  uncommitted: number;
  /** How many commits of the target went along, because the work builds on them and no remote had them. */
  carried: number;
  /** What the server said. */
  remarks: string[];
}

export interface PushPlan {
  branch: string;
  /** As git takes it. */
  remote: string;
  target: Target | null;
}

const withoutLogins = (text: string): string => text.replace(/(\w+:\/\/)[^/\s]*@/g, '$1');

/** In the order that `git push` looks. */
async function pushRemoteOf(git: Git, branch: string): Promise<string> {
  for (const key of [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`]) {
    const remote = await git.ask('config', '--get', key);
    // A dot is this repository itself.
    if (remote && remote !== '.') return remote;
  }
  const remotes = await git.lines('remote');
  const [first] = remotes;
  if (first === undefined) throw new Refusal('no-remote', 'The repository has no remote to push to. Add one first.');
  if (remotes.includes('origin')) return 'origin';
  if (remotes.length === 1) return first;
  const choices = plainLine(remotes.join(', '));
  throw new Refusal('no-remote', `git has several remotes: ${choices}. Set remote.pushDefault to the one to push to.`);
}

/** What the target is called on its remote. */
export async function remoteNameOf(git: Git, { branch, upstream }: Target): Promise<string> {
  const prefixes = (await git.lines('remote')).map((remote) => `refs/remotes/${remote}/`);
  const prefix = prefixes.findLast((each) => upstream?.ref.startsWith(each));
  return upstream && prefix ? upstream.ref.slice(prefix.length) : branch;
}

async function isBaseBranch(git: Git, { branch, remote, target }: PushPlan): Promise<boolean> {
  if (target && [target.branch, await remoteNameOf(git, target)].includes(branch)) return true;
  const defaultBranch = await git.ask('symbolic-ref', '--quiet', `refs/remotes/${remote}/HEAD`);
  return defaultBranch === `refs/remotes/${remote}/${branch}`;
}

/** Where the branch would go, or a refusal. `git` is in the worktree. */
export async function planPush(git: Git, record: WorktreeRecord): Promise<PushPlan> {
  const branch = await requireOwnBranch(git, record);
  const plan = { branch, remote: await pushRemoteOf(git, branch), target: await findTarget(git, record) };
  const agent = record.name;
  if (await isBaseBranch(git, plan)) {
    const cause = `${agent} works on ${plainLine(branch)} itself, so a push would land its work unreviewed.`;
    throw new Refusal('push-to-base', `${cause} Give its branch another name first.`);
  }
  if (record.ownsBranch && (await git.commitOf('HEAD')) === record.baseCommit) {
    throw new Refusal('nothing-to-push', `${agent} has no commits to push.`, { agent });
  }
  const inner = await unpushedPointers(git, record, await baseOf(git, record, plan.target, 'HEAD'), 'HEAD');
  if (inner.length > 0) {
    throw new Refusal(
      'inner-repository',
      `${plainLine(branch)} points to commits that only its worktree has, in: ${listed(inner)}. Nobody else could check it out, so nothing was pushed. Push those commits from inside each first.`,
    );
  }
  return plan;
}

function failure(result: GitResult, { branch, remote }: PushPlan, summary: string): Refusal {
  const lead = `${plainLine(branch)} was not pushed to ${plainLine(withoutLogins(remote))}.`;
  const said = withoutLogins(complaint(result));
  if (/^\[rejected\] \((fetch first|non-fast-forward)\)/.test(summary)) {
    const cause = 'The branch there has commits that this one lacks, and nsq never forces a push.';
    return new Refusal('push-rejected', `${lead} ${cause} Pull them into the worktree, then push again.`);
  }
  const login = LOGIN_FAILURES.find(([pattern]) => pattern.test(said));
  if (login) return new Refusal('push-needs-login', `${lead} ${login[1]}\n${said}`);
  // A pre-push hook often gives its reasons on the standard output.
  const printed = summary || withoutLogins(lastWords(result.stdout));
  return new Refusal('push-failed', [lead, printed === said ? '' : printed, said].filter(Boolean).join('\n'));
}

function remarksIn({ stderr }: GitResult): string[] {
  const lines = stderr.toString().split(/[\r\n]/);
  const remarks = lines.filter((line) => line.startsWith('remote:')).map((line) => line.slice('remote:'.length).trim());
  return remarks.filter(Boolean).slice(-REMARKS_KEPT).map(plainText);
}

async function unpushedTargetCommits(
  git: Git,
  record: WorktreeRecord,
  { target }: PushPlan,
  commit: string,
): Promise<number> {
  const base = target?.upstream && (await git.ask('merge-base', commit, target.tip));
  if (!base) return 0;
  const { dropped } = await startOfWork(git, record, target, commit);
  return Number(await git.line('rev-list', '--count', base, ...dropped, '--not', '--remotes', '--'));
}

/** Resolves once the remote has said that it has the commit. The user's pre-push hook runs. */
export async function pushBranch(git: Git, record: WorktreeRecord, plan: PushPlan): Promise<Pushed> {
  const { branch, remote } = plan;
  const ref = `refs/heads/${branch}`;
  const commit = await git.line('rev-parse', '--verify', ref);
  const carried = await unpushedTargetCommits(git, record, plan, commit);
  // Both sides are spelled out, so that neither push.default nor remote.NAME.push can redirect it or force it.
  const refspec = `${ref}:${ref}`;
  const hooked = await withUsersHooks(git, record);
  const result = await hooked.with(NO_PROMPTS).attempt('push', '--porcelain', '--', remote, refspec);
  const rows = result.stdout.toString().split('\n');
  const [flag, , summary = ''] = rows.map((row) => row.split('\t')).findLast((row) => row[1] === refspec) ?? [];
  if (result.code !== 0 || flag === undefined) throw failure(result, plan, plainLine(summary));
  const outcomes: Partial<Record<string, Pushed['outcome']>> = { '*': 'created', '=': 'up-to-date' };
  return {
    branch,
    remote: withoutLogins(remote),
    commit,
    outcome: outcomes[flag] ?? 'updated',
    uncommitted: (await changesSince(git, commit, await notWork(record))).files.length,
    carried,
    remarks: remarksIn(result),
  };
}

/** Apart from the push, which would exit 0 without it while another git holds the config's lock. */
export async function setUpstream(git: Git, { branch, remote }: PushPlan, commit: string): Promise<void> {
  await git.text('config', '--replace-all', '--', `branch.${branch}.remote`, remote);
  await git.text('config', '--replace-all', '--', `branch.${branch}.merge`, `refs/heads/${branch}`);
  if ((await git.commitOf(`${branch}@{upstream}`)) !== null || !(await git.lines('remote')).includes(remote)) return;
  // A shallow or single-branch clone follows no other branch. With the star, a fetch still works once this one is gone.
  const tracking = `refs/remotes/${remote}/${branch}`;
  const refspec = `+refs/heads/${branch}*:${tracking}*`;
  await git.text('config', '--replace-all', '--fixed-value', '--', `remote.${remote}.fetch`, refspec, refspec);
  await git.text('update-ref', '-m', 'update by push', tracking, commit);
}
