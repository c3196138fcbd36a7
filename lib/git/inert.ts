// A repository's config can name programs for git to run, and nsq looks at any folder that a pane enters.
import { Refusal } from '../errors/refusal';
import type { Git } from './git';

// A look that takes longer than this would be stale, and holds up the looks at other folders.
const LOOK_TIMEOUT_MS = 60_000;

const NO_PROGRAMS = {
  // Not "false", which git before 2.35 runs as a command.
  'core.fsmonitor': '',
  'core.hooksPath': '/dev/null',
  'core.alternateRefsCommand': 'true',
  'log.showSignature': 'false',
  'commit.gpgSign': 'false',
  'submodule.recurse': 'false',
  'diff.submodule': 'short',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

// A partial clone fetches an object that it lacks, by a command from its config. Older git lacks the first switch.
const NO_FETCHING = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };

const NAMED_PROGRAMS = '^(filter\\..*\\.(clean|smudge|process|required)|merge\\..*\\.driver|hook\\..*\\.event)$';

function switchedOff(key: string): [string, string] {
  if (key.startsWith('merge.')) return [key, 'git merge-file --quiet %A %O %B'];
  if (key.startsWith('hook.')) return [key.replace(/event$/, 'enabled'), 'false'];
  // To git the empty text is both "no command" and "false".
  return [key, ''];
}

/**
 * A git that runs no program that a config names. Two things no setting switches off, so its users must: a diff needs
 * `INERT_DIFF`, and `git add` and `git status` are out, since they run git in each submodule, under that one's config.
 */
export async function inert(git: Git): Promise<Git> {
  const limited = git.limitedTo(LOOK_TIMEOUT_MS);
  const found = await limited.ask('config', '--null', '--name-only', '--get-regexp', NAMED_PROGRAMS);
  const keys = (found ?? '').split('\0').filter(Boolean);
  if (keys.some((key) => key.includes('\uFFFD'))) {
    throw new Refusal('git-failed', 'The git config has a filter or driver whose name is not UTF-8. Rename it.');
  }
  return limited.with(NO_FETCHING).configured({ ...NO_PROGRAMS, ...Object.fromEntries(keys.map(switchedOff)) });
}

export const INERT_DIFF = ['--no-ext-diff', '--no-textconv', '--ignore-submodules=dirty'];
