// The nsq.toml that `nsq init` writes.
import { OTHER_CLI } from '../protocol/clis';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { codeOf, Refusal } from '../errors/refusal';
import { namesIn, readOrNull } from '../git/files';
import { readJson } from '../git/records';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import { PROJECT_FILE } from './project';

interface Tool {
  lockfile: string;
  setup: string;
  check: string;
  /** An example of a server. */
  serve?: string;
  /** Whether the check can pass at the top of this checkout. One that can only fail would stop every merge. */
  canCheck?: (top: string) => Promise<boolean>;
}

const packageSchema = z.object({ scripts: z.object({ test: z.string() }) });

/** `npm init` writes a script that only fails. */
async function hasTestScript(top: string): Promise<boolean> {
  const script = (await readJson(join(top, 'package.json'), packageSchema))?.scripts.test;
  return script !== undefined && !script.includes('no test specified');
}

const node = (lockfile: string, setup: string, run: string, dashes = ''): Tool => ({
  lockfile,
  setup,
  check: `${run} test`,
  serve: `${run} dev ${dashes}--port $NSQ_PORT`,
  canCheck: hasTestScript,
});

const python = (lockfile: string, setup: string, run: string): Tool => ({
  lockfile,
  setup,
  check: `${run}python -m pytest`,
  serve: `${run}python -m uvicorn app:app --port $NSQ_PORT`,
  canCheck: async (top) => (await readOrNull(join(top, lockfile)))?.includes('pytest') ?? false,
});

const NPM = { ...node('package-lock.json', 'npm ci', 'npm run', '-- '), check: 'npm test' };
const NODE_TOOLS = [
  node('pnpm-lock.yaml', 'pnpm install --frozen-lockfile', 'pnpm'),
  node('yarn.lock', 'yarn install --frozen-lockfile', 'yarn'),
  node('bun.lock', 'bun install --frozen-lockfile', 'bun run'),
  node('bun.lockb', 'bun install --frozen-lockfile', 'bun run'),
  NPM,
  { ...NPM, lockfile: 'npm-shrinkwrap.json' },
];

/** Of each language, the first whose lockfile is there counts. */
const LANGUAGES: Tool[][] = [
  NODE_TOOLS,
  [
    python('uv.lock', 'uv sync --frozen', 'uv run '),
    python('poetry.lock', 'poetry install', 'poetry run '),
    python('pdm.lock', 'pdm sync', 'pdm run '),
    python('Pipfile.lock', 'pipenv sync --dev', 'pipenv run '),
    python('requirements.txt', 'python3 -m venv .venv && .venv/bin/pip install -r requirements.txt', '.venv/bin/'),
  ],
  [{ lockfile: 'Cargo.lock', setup: 'cargo fetch --locked', check: 'cargo test' }],
  [{ lockfile: 'go.sum', setup: 'go mod download', check: 'go test ./...' }],
  [{ lockfile: 'Gemfile.lock', setup: 'bundle install', check: 'bundle exec rake test' }],
  [{ lockfile: 'composer.lock', setup: 'composer install', check: 'composer test' }],
  [{ lockfile: 'mix.lock', setup: 'mix deps.get', check: 'mix test' }],
];

function setting(name: string, commands: string[], example: string): string {
  return commands.length > 0 ? `${name} = "${commands.join(' && ')}"` : `# ${name} = "${example}"`;
}

function textFor(tools: Tool[], checks: string[], copies: string[]): string {
  const setups = tools.map(({ setup }) => setup);
  return `# How nsq runs this repository. Commit it. Nothing here is used until you have read it and run \`nsq trust\`.
# Commands are lines for /bin/sh, run at the top of the checkout. $NSQ_PORT is the first of its ten ports.

# \`nsq check AGENT\` runs this, and \`nsq merge\` lands nothing unless it passes on the merged result.
${setting('check', checks, tools[0]?.check ?? 'make test')}

[worktree]
# Untracked files that each new worktree gets a copy of, beside those in .worktreeinclude.
copy = [${copies.map((name) => `"${name}"`).join(', ')}]
# Runs in a new worktree, before its agent starts.
${setting('setup', setups, 'make install')}
# Runs in a worktree before it is removed.
# teardown = "docker compose down"

# \`nsq apply\` starts the services and the agents that are missing.
# [services.web]
# command = "${tools.find(({ serve }) => serve)?.serve ?? './serve --port $NSQ_PORT'}"
# worktrees = true          # also one beside each worktree

# [agents.reviewer]
# cli = "${OTHER_CLI}"
# prompt = "Review what changed on main today"
# worktree = true
`;
}

/** Writes a first file at the top of a checkout, for the lockfiles there. It never replaces one. */
export async function writeProjectFile(top: string): Promise<{ file: string; lockfiles: string[] }> {
  const names = await namesIn(top);
  const tools = LANGUAGES.flatMap((language) => language.find(({ lockfile }) => names.includes(lockfile)) ?? []);
  const checks: string[] = [];
  for (const { check, canCheck } of tools) if (!canCheck || (await canCheck(top))) checks.push(check);
  const copies = ['.env', '.env.local'].filter((name) => names.includes(name));
  const file = join(top, PROJECT_FILE);
  try {
    await unlessStalled(file, () => writeFile(file, textFor(tools, checks, copies), { flag: 'wx' }));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    throw new Refusal('project-file-exists', `${plainLine(file)} exists already. Edit it, or move it away first.`);
  }
  return { file, lockfiles: tools.map(({ lockfile }) => lockfile) };
}
