import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { stringify } from 'smol-toml';
import type { BuiltInCli } from '../../lib/protocol/clis';
import type { Environment } from '../../lib/protocol/program';
import { configureGemini } from './homes/gemini';
import { configureCopilot } from './homes/copilot';
import { configureQwen } from './homes/qwen';

// Specs and scripts run from the root of the checkout.
const INSTALLED = resolve(process.env.NSQ_SPEC_CLIS ?? 'spec/agents/clis', 'node_modules');
export const MADE_UP_KEY = 'sk-ant-scripted-000000000000000000000000';

export interface HomeOptions {
  /** A scratch folder. */
  home: string;
  /** The folders that the CLI is to trust. */
  projects: string[];
  modelUrl: string;
  /** More top-level keys for its settings file. */
  settings?: object;
}

/** A pinned copy of a real agent CLI. */
export interface RealCli {
  name: 'claude' | 'codex' | 'opencode1' | 'opencode2' | 'gemini' | 'copilot' | 'qwen';
  kind: BuiltInCli;
  executable: string;
  /** Writes settings with which it starts at its prompt and asks before it acts. Returns the variables it needs. */
  configure(options: HomeOptions): Environment;
}

/** A file of a pinned package. */
export const installed = (file: string): string => join(INSTALLED, file);

export function putFile(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`);
}

const switchedOn = (...names: string[]): Environment => Object.fromEntries(names.map((name) => [name, '1']));
const eachOf = (projects: string[], value: object): object =>
  Object.fromEntries(projects.map((project) => [realpathSync(project), value]));

function configureClaude({ home, projects, modelUrl, settings }: HomeOptions): Environment {
  putFile(join(home, '.claude.json'), {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    // The reminder that follows a minute at the prompt comes at once, so that every spec meets it.
    messageIdleNotifThresholdMs: 200,
    customApiKeyResponses: { approved: [MADE_UP_KEY.slice(-20)] },
    projects: eachOf(projects, { hasTrustDialogAccepted: true }),
  });
  putFile(join(home, '.claude/settings.json'), {
    permissions: { defaultMode: 'default' },
    disableDeepLinkRegistration: 'disable',
    ...settings,
  });
  return {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    CLAUDE_CODE_TMPDIR: home,
    CLAUDE_CODE_MAX_RETRIES: '0',
    ...switchedOn('DISABLE_AUTOUPDATER', 'DISABLE_TELEMETRY', 'DISABLE_ERROR_REPORTING'),
    ...switchedOn('CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC', 'CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL'),
  };
}

function configureCodex({ home, projects, modelUrl, settings }: HomeOptions): Environment {
  const provider = { name: 'Scripted', base_url: `${modelUrl}/v1`, wire_api: 'responses', env_key: 'SCRIPTED_API_KEY' };
  const config = {
    model: 'gpt-6.2-sol',
    model_provider: 'scripted',
    model_providers: { scripted: { ...provider, request_max_retries: 0, stream_max_retries: 0 } },
    approval_policy: 'on-request',
    sandbox_mode: 'read-only',
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    features: { plugins: false, apps: false, daemon_auto_start: false, daemon_updates: false },
    tui: { show_tooltips: false, screen_reader_detection_done: true },
    projects: eachOf(projects, { trust_level: 'trusted' }),
    ...settings,
  };
  putFile(join(home, '.codex/config.toml'), stringify(config));
  // It fetches one file whatever its settings say, and the scripted model refuses that.
  return { SCRIPTED_API_KEY: MADE_UP_KEY, HTTPS_PROXY: modelUrl, NO_PROXY: '127.0.0.1' };
}

function configureOpenCode({ home, modelUrl, settings }: HomeOptions): Environment {
  const folder = join(home, '.config/opencode');
  const model = { name: 'Scripted', tool_call: true, limit: { context: 1_000_000, output: 8000 } };
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    name: 'Scripted',
    options: { baseURL: `${modelUrl}/v1`, apiKey: MADE_UP_KEY },
    models: { model, other: model },
  };
  putFile(join(folder, 'opencode.json'), {
    $schema: 'https://opencode.ai/config.json',
    provider: { scripted: provider },
    enabled_providers: ['scripted'],
    model: 'scripted/model',
    small_model: 'scripted/model',
    autoupdate: false,
    share: 'disabled',
    permission: { bash: 'ask', edit: 'ask' },
    ...settings,
  });
  // OpenCode 1 waits for npm before it loads a server plugin, unless this package seems to be there.
  putFile(join(folder, 'package-lock.json'), { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } });
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  return {
    npm_config_offline: 'true',
    ...switchedOn('OPENCODE_DISABLE_AUTOUPDATE', 'OPENCODE_DISABLE_MODELS_FETCH', 'OPENCODE_DISABLE_LSP_DOWNLOAD'),
    ...switchedOn('OPENCODE_DISABLE_DEFAULT_PLUGINS', 'OPENCODE_EXPERIMENTAL_PLAN_MODE'),
  };
}

function realCli(name: RealCli['name'], kind: BuiltInCli, file: string, configure: RealCli['configure']): RealCli {
  return { name, kind, executable: installed(file), configure };
}

export const CLIS = {
  claude: realCli('claude', 'claude', '@anthropic-ai/claude-code/bin/claude.exe', configureClaude),
  codex: realCli('codex', 'codex', '@openai/codex/bin/codex.js', configureCodex),
  opencode1: realCli('opencode1', 'opencode', 'opencode-ai/bin/opencode.exe', configureOpenCode),
  opencode2: realCli('opencode2', 'opencode', '@opencode/cli/bin/opencode.exe', configureOpenCode),
  gemini: {
    name: 'gemini',
    kind: 'gemini',
    executable: resolve('spec/support/homes/gemini.sh'),
    configure: configureGemini,
  } as RealCli,
  copilot: realCli('copilot', 'copilot', '@github/copilot/npm-loader.js', configureCopilot),
  qwen: realCli('qwen', 'qwen', '@qwen-code/qwen-code/cli-entry.js', configureQwen),
};

/** Sets these CLIs up in a scratch home. Returns the whole environment for them: nothing of the caller's is in it. */
export function scratchHome(clis: RealCli[], options: HomeOptions): Environment {
  const bin = join(options.home, 'bin');
  mkdirSync(bin, { recursive: true });
  symlinkSync(process.execPath, join(bin, 'node'));
  const env = { HOME: options.home, PATH: `${bin}:/usr/bin:/bin`, SHELL: '/bin/bash', LANG: 'C.UTF-8' };
  for (const cli of clis) {
    if (!existsSync(cli.executable)) throw new Error(`${cli.name} is not installed. Run: npm run test:agents`);
    symlinkSync(cli.executable, join(bin, cli.kind));
    Object.assign(env, cli.configure(options));
  }
  return env;
}
