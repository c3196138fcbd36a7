import { basename } from 'node:path';

// Every install rewrites these, and a tool, not a person, resolves their conflicts.
const LOCKFILE =
  /\.lock[b]?$|[.-]lock\.(json|ya?ml|hcl)$|\.lockfile$|^(npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved)$/;
// Enough to name the trouble without filling every event.
const COLLISIONS_KEPT = 20;

export interface Author {
  name: string;
  /** Its repository, or '' outside one. */
  place: string;
  /** From the top of the repository, or absolute outside one. */
  files: readonly string[];
  /** Rivals are meant to change the same files, and only one of them lands. */
  contest?: string | null;
}

/** For each author, the files that another has changed too. */
export function findCollisions(authors: readonly Author[]): { file: string; agent: string }[][] {
  const namesByFile = new Map<string, string[]>();
  for (const { name, place, files } of authors) {
    for (const file of files) {
      if (LOCKFILE.test(basename(file))) continue;
      const key = `${place}\0${file}`;
      namesByFile.set(key, [...(namesByFile.get(key) ?? []), name]);
    }
  }
  const contests = new Map(authors.map(({ name, contest }) => [name, contest]));
  return authors.map(({ name, place, files, contest }) =>
    files
      .flatMap((file) => (namesByFile.get(`${place}\0${file}`) ?? []).map((agent) => ({ file, agent })))
      .filter(({ agent }) => agent !== name && (!contest || contests.get(agent) !== contest))
      .slice(0, COLLISIONS_KEPT),
  );
}
