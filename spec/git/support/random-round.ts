// One round of random agents, a random user and random nsq commands, some at once and some killed.
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { seeded } from '../../support/crashes';
import { git, makeRepository, REAL_GIT } from '../../support/repository';
import { type Sandbox, sandbox } from '../../support/sandbox';
import { write } from './project';
import { AGENT_STEPS, FILE_NAMES, FILES, USER_STEPS } from './random-steps';

const AGENTS = ['a', 'b'];
const COMMANDS = [
  'merge NAME',
  'merge NAME',
  'merge NAME --squash',
  'merge NAME --into main',
  'commit NAME',
  'update NAME',
  'update NAME',
  'rm NAME',
  'rm NAME --worktree',
  'rm NAME --worktree',
  'rm NAME --worktree --force',
  'rm NAME --worktree --force',
  'worktrees --prune',
  'worktrees --restore NAME',
];
// About as many times as a merge or a removal starts git.
const GIT_RUNS = 50;

// Kills the victim when a command starts git for the chosen time, so that the moment follows from the seed.
const KILLING_GIT = `#!/bin/sh
read runs < "$RUNS"; echo $((runs + 1)) > "$RUNS"
[ "$runs" = "$KILL_AT" ] && echo yes > "$RUNS.killed" && kill -9 "$VICTIM"
exec '${REAL_GIT}' "$@"
`;

// All that a checkout holds in git, apart from nsq's own refs.
const HISTORY = `git log --patch -m --text --format= --ignore-missing --branches --tags --remotes HEAD \\
  $(git reflog show --format=%H HEAD) $(git reflog show --format=%H refs/stash 2>/dev/null) --; git diff --cached --text`;

class Round {
  private readonly random: () => number;
  private readonly folders = new Map<string, string>();
  /** Texts that were written, and that nobody but nsq has destroyed. */
  private readonly owed = new Set<string>();
  private seen = new Set<string>();
  private readonly forced = new Set<string>();
  private readonly story: string[] = [];
  private number = 0;

  constructor(
    private readonly box: Sandbox,
    seed: number,
  ) {
    // Neighbouring seeds would begin alike.
    this.random = seeded(Math.imul(seed ^ (seed << 13), 0x9e3779b1));
  }

  async play(): Promise<string[]> {
    await this.prepare();
    for (let phase = 0; phase < 2; phase++) {
      this.work();
      for (let batch = 0; batch < 2; batch++) await this.commandsAtOnce();
      this.seen = this.findTexts();
    }
    await this.check();
    return this.story;
  }

  private pick<T>(choices: T[]): T {
    return choices[Math.floor(this.random() * choices.length)];
  }

  private async prepare(): Promise<void> {
    const { box } = this;
    makeRepository(box, FILES);
    write(join(box.root, 'killing/git'), KILLING_GIT, 0o755);
    if (this.random() < 0.4) {
      const library = makeRepository(box, { 'l.txt': 'l\n' }, join(box.root, 'library'));
      git(box, box.project, '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library, 'lib');
      git(box, box.project, 'commit', '--quiet', '-m', 'Library');
    }
    if (this.random() < 0.3)
      box.config('[worktree]\nsetup = "mkdir data; echo made > data/rows; echo made > data/tool"');
    for (const name of AGENTS) {
      const parent = this.random() < 0.3 && this.folders.get('a');
      if (parent) this.step(parent, AGENT_STEPS[2]);
      const { worktree } = await box.run('--name', name, '--worktree', '--cwd', parent || box.project, '--', 'true');
      this.story.push(`${name} starts from ${parent ? 'a' : 'main'}`);
      this.folders.set(name, worktree);
    }
  }

  private shell(folder: string, script: string, variables = {}): string {
    const env = { ...this.box.env, GIT_EDITOR: 'true', ...variables };
    return spawnSync('/bin/sh', ['-c', script], { cwd: folder, env, encoding: 'latin1' }).stdout;
  }

  private step(folder: string, script: string): void {
    const NUMBER = String(++this.number);
    const variables = { NUMBER, TEXT: `text-${NUMBER}-end`, FILE: this.pick(FILE_NAMES), CHECKOUT: this.box.project };
    if (!existsSync(join(folder, '.git'))) return;
    this.story.push(`${folder.replace(/.*\//, '')}: ${variables.TEXT}, ${variables.FILE}: ${script}`);
    this.shell(folder, script, variables);
  }

  private work(): void {
    for (let steps = this.pick([2, 4, 7]); steps > 0; steps--) {
      if (this.random() < 0.35) this.step(this.box.project, this.pick(USER_STEPS));
      else this.step(this.folders.get(this.pick(AGENTS)), this.pick(AGENT_STEPS));
    }
    const now = this.findTexts();
    for (const text of this.seen) if (!now.has(text)) this.owed.delete(text);
    for (const text of now) this.owed.add(text);
  }

  /** Resolves to whether it or the host was killed. */
  private command(): Promise<boolean> {
    const { box } = this;
    const name = this.pick(AGENTS);
    const isGone = !existsSync(this.folders.get(name));
    const line = this.pick(isGone ? ['worktrees --restore NAME'] : COMMANDS).replace('NAME', name);
    if (line.includes('--force')) this.forced.add(name);
    const victim = this.pick(['', '', '', '', 'host', 'command']);
    const killing = {
      PATH: `${box.root}/killing:${box.env.PATH}`,
      RUNS: box.write(join(box.root, `runs-${++this.number}`), '0\n'),
      KILL_AT: String(Math.floor(this.random() * GIT_RUNS)),
      VICTIM: victim === 'host' ? String(box.host().pid) : '',
    };
    const options = { cwd: box.project, env: { ...box.env, ...(victim && killing) } };
    return new Promise((resolve) => {
      execFile(
        '/bin/sh',
        ['-c', `export VICTIM=\${VICTIM:-$$}; exec nsq ${line}`],
        options,
        (error, stdout, stderr) => {
          const wasKilled = existsSync(`${killing.RUNS}.killed`);
          const ending = wasKilled ? `${victim} killed at git ${killing.KILL_AT}` : `exit ${error?.code ?? 0}`;
          this.story.push(`nsq ${line}: ${ending}: ${stdout}${stderr}`.trim());
          resolve(wasKilled);
        },
      );
    });
  }

  private async commandsAtOnce(): Promise<void> {
    const killed = await Promise.all(Array.from({ length: this.pick([1, 1, 2, 3]) }, () => this.command()));
    if (!killed.includes(true)) return;
    // A host that lives first ends what the killed command left under way.
    await this.box.try(['down']);
    await this.box.nsq('up');
  }

  /** The texts in the files of every checkout and inner repository, and on their branches, stashes and HEADs. */
  private findTexts(): Set<string> {
    const found = new Set<string>();
    const note = (content: string) => content.match(/text-\d+-end/g)?.forEach((text) => found.add(text));
    const folders = [this.box.project, ...this.folders.values()].filter((folder) => existsSync(folder));
    for (const folder of folders) {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (entry.name === '.git') note(this.shell(folder, HISTORY));
        else if (entry.isDirectory()) folders.push(join(folder, entry.name));
        else if (entry.isFile()) note(readFileSync(join(folder, entry.name), 'latin1'));
      }
    }
    return found;
  }

  private async check(): Promise<void> {
    const { box } = this;
    const story = `\n${this.story.join('\n')}\n`;
    expect(box.read(box.paths().log).replace(/^.* a new host took over\. .*\n/gm, ''), story).toBe('');
    git(box, box.project, 'gc', '--quiet', '--prune=now');
    const trashed = AGENTS.filter((name) => !existsSync(join(this.folders.get(name), '.git')));
    const restore = async (name: string) => {
      const restored = await box.try(['worktrees', '--restore', name]);
      expect(restored, story).toMatchObject({ code: 0, stdout: `${this.folders.get(name)}\n` });
    };
    // What went without force must have held nothing of its own, so the texts are looked for before that comes back.
    for (const name of trashed.filter((each) => this.forced.has(each))) await restore(name);
    const found = this.findTexts();
    expect(
      [...this.owed].filter((text) => !found.has(text)),
      story,
    ).toEqual([]);
    for (const name of trashed.filter((each) => !this.forced.has(each))) await restore(name);
    for (const folder of this.folders.values()) {
      expect(
        this.shell(folder, 'git diff HEAD > /dev/null && git fsck --no-dangling 2>&1 && echo whole'),
        story,
      ).toMatch(/whole\n$/);
    }
  }
}

/** Fails if a text that an agent or the user wrote is in no checkout, on no branch and not restorable. Resolves to what happened. */
export function playRandomRound(seed: number): Promise<string[]> {
  return new Round(sandbox(), seed).play();
}
