// Which conflicts in a checkout still wait for somebody. Taking the markers out of a file resolves it. A conflict that
// git cannot show with markers looks like any other file, so only staging resolves that.
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { asInput, fromRawName, listed, lstatOrNull, pathIn, type RawName, readOrNull } from './files';
import type { Git } from './git';
import { INERT_DIFF } from './inert';
import { nameOfEntry } from './uncommitted';

const CONFLICT_MARKER = /^(<{7,}|>{7,}) /m;
// With any of these, git may leave no markers, or none that can be read here.
const MERGE_ATTRIBUTES = ['merge', 'filter', 'working-tree-encoding', 'conflict-marker-size'];

interface OpenConflicts {
  marked: string[];
  unmarked: string[];
}

export async function unmergedFiles(git: Git): Promise<RawName[]> {
  const entries = await git.names('ls-files', '-z', '--unmerged');
  return [...new Set(entries.map(nameOfEntry))];
}

/** Whether git wrote markers into the file. `stages` are its entries in the index. */
async function wasMergedAsText(git: Git, name: RawName, stages: RawName[]): Promise<boolean> {
  const side = (stage: string): string[] =>
    stages.map((entry) => entry.split(/[ \t]/)).find((fields) => fields[2] === stage) ?? [];
  const [[ourMode = '', ours = ''], [theirMode, theirs = '']] = [side('2'), side('3')];
  if (!ourMode.startsWith('100') || ourMode !== theirMode) return false;
  const attributes = await git.withInput(asInput([name])).names('check-attr', '-z', '--stdin', ...MERGE_ATTRIBUTES);
  const values = attributes.filter((_, index) => index % 3 === 2);
  if (!values.every((value) => ['unspecified', 'set', 'text'].includes(value))) return false;
  if ((await git.ask('config', 'merge.default')) !== null) return false;
  // A binary file has dashes for numbers.
  return !(await git.text('diff', '--numstat', ...INERT_DIFF, ours, theirs)).startsWith('-');
}

export async function openConflicts(git: Git): Promise<OpenConflicts> {
  const stages = new Map<RawName, RawName[]>();
  for (const entry of await git.names('ls-files', '-z', '--unmerged'))
    stages.set(nameOfEntry(entry), [...(stages.get(nameOfEntry(entry)) ?? []), entry]);
  const open: OpenConflicts = { marked: [], unmarked: [] };
  for (const [name, entries] of stages) {
    const path = pathIn(git.folder, name);
    const content = (await lstatOrNull(path))?.isFile() ? await readOrNull(path) : null;
    if (content && CONFLICT_MARKER.test(content.toString('latin1'))) open.marked.push(fromRawName(name));
    else if (!content || !(await wasMergedAsText(git, name, entries))) open.unmarked.push(fromRawName(name));
  }
  return open;
}

export function howToChoose(unmarked: string[]): string {
  return `No markers show the conflict in: ${listed(unmarked)}. Choose a side for each: \`git add FILE\` keeps it as it is, \`git rm FILE\` deletes it, and \`git checkout --theirs FILE\` before the add takes the incoming one.`;
}

export async function refuseOpenConflicts(git: Git): Promise<void> {
  const { marked, unmarked } = await openConflicts(git);
  const folder = plainLine(git.folder);
  if (marked.length > 0) {
    throw new Refusal('git-busy', `${folder} still has conflict markers in: ${listed(marked)}. Resolve them first.`);
  }
  if (unmarked.length > 0) throw new Refusal('git-busy', `${folder} still has conflicts. ${howToChoose(unmarked)}`);
}
