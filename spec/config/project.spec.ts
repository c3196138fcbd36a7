import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseProject } from '../../lib/config/project-settings';
import { writeProjectFile } from '../../lib/project/template';
import { scratchFolder } from '../support/scratch';

const read = (text: string) => parseProject(text, 'nsq.toml');
const line = (text: string) => ['/bin/sh', '-c', text];

describe('nsq.toml', () => {
  it('reads as the manual shows it', async () => {
    const [, sample] = /```toml\n([^]*?)```/.exec(readFileSync('docs/project.md', 'utf8'));
    expect(await read(sample)).toEqual({
      check: line('npm test'),
      worktree: { copy: ['.env'], setup: line('npm ci'), teardown: line('docker compose down') },
      services: [{ name: 'web', command: line('npm run dev -- --port $NSQ_PORT'), worktrees: true }],
      agents: [
        { name: 'reviewer', cli: 'codex', prompt: 'Review what changed on main today', model: null, worktree: true },
      ],
    });
  });

  it.each([
    ['\nchek = "x"', /nsq\.toml, line 2: "chek" is not a setting\. The nearest is "check"/],
    ['[worktree]\ncheck = "x"', /line 2: .*move the line above the first \[table\]/],
    [
      '[services.web]\ncommand = "x"\nworktree = true',
      /line 3: .*The nearest is "worktrees"\. There is a "worktree" under \[agents/,
    ],
    ['[services.web]\ncommand = ["vite", "--port=$NSQ_PORT"]', /line 2: .*no shell puts the port in/],
    ['check = "x"\n[services.web]\nworktrees = true', /line 2: "services\.web" has no command/],
    ['[services]\nweb = "npm start"', /line 2: .*\[services\.NAME\]/],
    ['[[services]]\ncommand = "x"', /line 1: .*\[services\.NAME\]/],
    ['[agents.a]\nprompt = "x"', /line 1: "agents\.a" has no cli/],
    ['[agents.a]\ncli = "claud"', /line 2: .*Did you mean "claude"/],
    ['[agents."a,b"]\ncli = "claude"', /line 1: .*cannot be the name of a pane/],
    ['[services.a]\ncommand = "x"\n[agents.a]\ncli = "codex"', /line 3: .*has the name of a service/],
    ['check = "x"\n\n[security]\nallow = ["answer"]', /line 3: "security" cannot be set in a project's file/],
    ['[agents.a]\ncli = "codex"\ndangerous = true', /line 3: .*cannot be set in a project's file/],
    ['[agents.a]\ncli = "codex"\nargs = ["--yolo"]', /line 3: .*cannot be set in a project's file/],
    ['[agents.a]\ncli = "codex"\nmodel = "--yolo"', /line 3: .*must be the name of a model/],
    ['leader = "C-a"', /line 1: .*Move it to config\.toml/],
    ['check = npm test', /line 1: `check = npm test` is not TOML/],
  ])('names the line and the way out for %j', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});

describe('the file that init writes', () => {
  const tested = '{"scripts": {"test": "node --test"}}';

  it.each([
    [{}, null, null],
    [{ 'package-lock.json': '', 'package.json': tested }, 'npm ci', 'npm test'],
    [{ 'package-lock.json': '', 'package.json': '{}' }, 'npm ci', null],
    [{ 'uv.lock': 'name = "pytest"', 'requirements.txt': '' }, 'uv sync --frozen', 'uv run python -m pytest'],
    [{ 'poetry.lock': 'name = "flask"' }, 'poetry install', null],
    [
      { 'pnpm-lock.yaml': '', 'package.json': tested, 'go.sum': '' },
      'pnpm install --frozen-lockfile && go mod download',
      'pnpm test && go test ./...',
    ],
  ])('suits %j, and its examples read too', async (files, setup, check) => {
    const top = scratchFolder();
    for (const [name, text] of Object.entries(files)) writeFileSync(join(top, name), text);
    const text = readFileSync((await writeProjectFile(top)).file, 'utf8');
    expect(await read(text)).toMatchObject({ check: check && line(check), worktree: { setup: setup && line(setup) } });
    expect(await read(text.replace(/^# (?=\[|\w+ = )/gm, ''))).toMatchObject({
      services: [{ name: 'web' }],
      agents: [{ name: 'reviewer' }],
    });
    await expect(writeProjectFile(top)).rejects.toThrow('exists already');
  });
});
