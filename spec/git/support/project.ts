import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Git } from '../../../lib/git/git';
import { scratchFolder } from '../../support/scratch';

const USER_CONFIG = `[user]
name = nsq spec
email = spec@example.invalid
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
`;

export const FILES = { 'a.txt': 'one\ntwo\n', 'src/b.txt': 'b\n', '.gitignore': '.env\nbuild/\ndata/\n' };

export function write(file: string, content: string | Buffer, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode });
}

export const read = (file: string) => readFileSync(file, 'utf8');

/** A user's home with a repository in it, for the git that is first on PATH. */
export class Project {
  readonly home: string;
  readonly env: Record<string, string>;

  constructor(
    files: Record<string, string> = FILES,
    readonly root = realpathSync(scratchFolder()),
  ) {
    this.env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1', GIT_EDITOR: 'true', LC_ALL: 'C' };
    write(join(root, '.gitconfig'), USER_CONFIG);
    this.home = this.repository('my shop', files);
  }

  repository(name: string, files: Record<string, string>): string {
    const folder = join(this.root, name);
    for (const [file, text] of Object.entries(files)) write(join(folder, file), text);
    this.sh(folder, 'git init -q && git add -A && git commit -qm Start');
    return folder;
  }

  sh(folder: string, script: string): string {
    const options = { cwd: folder, env: this.env, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity } as const;
    return execFileSync('/bin/sh', ['-ec', script], options).trimEnd();
  }

  git(folder = this.home, signal?: AbortSignal): Git {
    return new Git(folder, this.env, { signal, scratch: join(this.root, 'nsq/scratch') });
  }
}
