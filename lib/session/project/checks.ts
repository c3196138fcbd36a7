// Running the project's check: in an agent's folder, and on what a merge would come to.
import { mkdir, realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { type FileState, fileStateOf } from '../../git/file-state';
import type { Git } from '../../git/git';
import { type Merged, mergedResultOf, type MergeOrder } from '../../git/merge';
import { slug, type WorktreeRecord } from '../../git/records';
import { digestOf } from '../../git/shown';
import { refuseIfGone } from '../../git/target';
import { withTrialWorktree } from '../../git/worktree';
import { topOf } from '../../project/location';
import { notInRepository, Project, PROJECT_FILE } from '../../project/project';
import { treeMark } from '../../store/survivors';
import { PRIVATE_FOLDER } from '../../system/private-folder';
import { isFolder } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import { commandText } from '../../text/shell';
import type { Agent } from '../agent/agent';
import type { CheckResult } from '../agent/parts/check';
import { currentFolder } from '../agent/shell-folder';
import type { GitAccess, NamedWorktree } from '../checkout/access';
import {
  cleanUp,
  endMarked,
  howItFailed,
  quotedOutput,
  type Recipe,
  recipeOf,
  runAt,
  type Site,
  trySetup,
} from '../checkout/setup';
import { missingFolder } from '../launch/command';
import type { Session } from '../session';

// A check that hangs would hold up every later merge.
const CHECK_TIMEOUT_MS = 60 * 60_000;
// How often a merge is checked while somebody goes on committing to its target.
const MERGE_ATTEMPTS = 3;

type Ran = Omit<CheckResult, 'files'>;

function siteAt(folder: string, project: Project, { paths }: GitAccess): Site {
  return { folder, checkout: project.top, mark: treeMark(paths, `check-${digestOf([folder])}`) };
}

/** The tree that a result holds for. A check may leave new files behind, but only one at rest can tell them from work. */
function treeChecked(before: FileState, after: FileState, agentWorked: boolean): string | null {
  if (before.tree === after.tree) return after.tree;
  const entries = new Set(after.entries);
  return !agentWorked && before.entries.every((entry) => entries.has(entry)) ? after.tree : null;
}

async function withFilesChecked(git: Git, run: () => Promise<Ran>, agentWorked = () => false): Promise<CheckResult> {
  const before = await fileStateOf(git);
  const ran = await run();
  return { ...ran, files: treeChecked(before, await fileStateOf(git), agentWorked()) };
}

/** Shows in the agent's row that a check runs, and then its result. `top` is that of the agent's checkout. */
async function shownInRow(agent: Agent, top: string, access: GitAccess, run: () => Promise<Ran>): Promise<CheckResult> {
  const [wasInTurn, turn] = [agent.inTurn, agent.turn?.number];
  let result: CheckResult | null = null;
  agent.apply({ type: 'check-began' });
  try {
    const agentWorked = (): boolean => agent.cli !== null && (wasInTurn || turn !== agent.turn?.number);
    result = await withFilesChecked(access.gitIn(top), run, agentWorked);
    return result;
  } finally {
    agent.apply({ type: 'check-ended', result });
  }
}

/** The check at the top of a checkout or a worktree. Refuses a project that has none, or is not trusted. */
async function checkFor(top: string, { paths }: GitAccess): Promise<(access: GitAccess) => Promise<Ran>> {
  const project = await Project.at(paths.home, top);
  project.refuseIfMissing();
  const { check } = await project.settings();
  if (!check) {
    const wayOut = 'Add a line such as check = "npm test" at its top.';
    throw new Refusal('no-check', `${plainLine(project.file)} names no check. ${wayOut}`);
  }
  return async (access) => {
    const site = siteAt(top, project, access);
    const outcome = await runAt(site, check, CHECK_TIMEOUT_MS, access).finally(() => endMarked(site.mark));
    return { ...outcome, command: commandText(check), mergedWith: null };
  };
}

/** Two at once would share the folder's files and ports. */
function afterOtherChecks<T>(top: string, access: GitAccess, run: () => Promise<T>): Promise<T> {
  return access.inLine(`checks ${top}`, `another check in ${plainLine(top)}`, run);
}

export async function checkLeftOver(named: NamedWorktree, access: GitAccess): Promise<CheckResult> {
  const record = await access.reach(named);
  await refuseIfGone(record);
  const run = await checkFor(record.path, access);
  return afterOtherChecks(record.path, access, () => withFilesChecked(access.gitIn(record.path), () => run(access)));
}

export async function checkAgent(agent: Agent, session: Session, callersAccess: GitAccess): Promise<CheckResult> {
  const folder = await currentFolder(agent);
  if (!(await isFolder(folder))) throw missingFolder('folder-gone', folder, agent.name);
  const top = await topOf(folder);
  if (top === null) throw notInRepository(folder);
  const run = await checkFor(top, callersAccess);
  const removed = new AbortController();
  const gone = new Refusal('removed', `${agent.name} was removed while its check ran.`);
  const stopListening = agent.updated.listen(() => agent.scope.closed && removed.abort(gone));
  const access = callersAccess.withSignal(AbortSignal.any([callersAccess.work.signal, removed.signal]));
  try {
    return await afterOtherChecks(top, access, () => shownInRow(agent, top, access, () => run(access)));
  } finally {
    stopListening();
    if (!agent.scope.closed) await session.git.refresh(agent);
  }
}

/** The project of a worktree, whose folder may be gone. */
export async function projectOf(record: WorktreeRecord, { paths }: GitAccess): Promise<Project> {
  return Project.at(paths.home, (await isFolder(record.checkout)) ? record.checkout : record.repository);
}

/** False too for a file that cannot be read. */
export function isProjectAsTrusted(record: WorktreeRecord, access: GitAccess): Promise<boolean> {
  return projectOf(record, access).then(
    ({ isAsTrusted }) => isAsTrusted,
    () => false,
  );
}

/** One for each repository, since its merges take turns. Tools such as Docker Compose go by the name, so it is its own. */
async function trialFolderOf({ repository }: WorktreeRecord, { paths }: GitAccess): Promise<string> {
  const parent = join(paths.home, 'checks');
  await mkdir(parent, { recursive: true, mode: PRIVATE_FOLDER });
  return join(await realpath(parent), `${slug(basename(repository))}-check-${digestOf([repository]).slice(0, 8)}`);
}

interface CheckedMerge {
  worktree: NamedWorktree & { owner: Agent | null };
  order: MergeOrder;
  /** A shell has had all of it already, so a refusal does not quote it. */
  callerSeesOutput: boolean;
  /** Merges at once, with no check. */
  land: (order: MergeOrder) => Promise<Merged>;
}

function failureOnMerge(ran: Ran, name: string, check: string, { setup, source }: Recipe): string {
  const what = ran.command === check ? `The check in ${PROJECT_FILE}` : `The set-up command in ${source}`;
  const cause = `${what} ${howItFailed(ran)} on ${name} merged with ${ran.mergedWith}, so nothing was merged.`;
  if (setup || source === PROJECT_FILE) return cause;
  return `${cause} It ran in a new worktree, where nothing is installed unless \`setup\` under [worktree] does that.`;
}

/** Checks the merged result in a worktree of its own, and resolves to the order that lands just that. */
async function passCheck(
  { worktree, order, callerSeesOutput }: CheckedMerge,
  session: Session,
  access: GitAccess,
): Promise<{ order: MergeOrder; passed: string | null }> {
  const record = await access.recordOf(worktree);
  const project = await projectOf(record, access);
  const { check } = await project.settings();
  if (!check) return { order, passed: null };
  const recipe = await recipeOf(project, session.services.config);
  const { commit, tree, into, shown } = await access.changing(worktree, (git, now) => mergedResultOf(git, now, order));
  const checkedOrder = { ...order, shown, checkedTree: tree };
  if (commit === null) return { order: checkedOrder, passed: null };

  const command = commandText(check);
  const path = await trialFolderOf(record, access);
  const site = siteAt(path, project, access);
  // A crash has left the last one, and what its set-up started may still be up.
  if (await isFolder(path)) await cleanUp(site, recipe, access);
  const run = (): Promise<Ran> =>
    withTrialWorktree(access.gitIn(project.top), { path, commit, copies: recipe.copies }, async () => {
      try {
        // The work can break the set-up too, as with a lockfile that is out of date, and the agent is to hear of that.
        const failedSetup = await trySetup(site, recipe, access);
        if (failedSetup) return { ...failedSetup, command: commandText(recipe.setup ?? []), mergedWith: into };
        return { ...(await runAt(site, check, CHECK_TIMEOUT_MS, access)), command, mergedWith: into };
      } finally {
        await cleanUp(site, recipe, access);
      }
    });
  const { name, owner } = worktree;
  access.work.progress(`Checking ${name} merged with ${into}: ${command}\n`);
  const ran = owner && (await isFolder(record.path)) ? await shownInRow(owner, record.path, access, run) : await run();
  if (ran.exitCode === 0) return { order: checkedOrder, passed: command };
  const cause = failureOnMerge(ran, name, command, recipe);
  const lines = callerSeesOutput ? [] : quotedOutput(ran);
  throw new Refusal(owner?.cli ? 'check-failed' : 'check-failed-alone', cause, { agent: name, lines });
}

/** `checked` is the command that has passed, if the project has a check. */
export async function mergeIfCheckPasses(
  merge: CheckedMerge,
  session: Session,
  access: GitAccess,
): Promise<Merged & { checked: string | null }> {
  for (let attempt = 1; ; attempt++) {
    const { order, passed } = await passCheck(merge, session, access);
    try {
      return { ...(await merge.land(order)), checked: passed };
    } catch (error) {
      const isOvertaken = error instanceof Refusal && error.code === 'check-overtaken';
      if (!isOvertaken || attempt === MERGE_ATTEMPTS) throw error;
    }
  }
}
