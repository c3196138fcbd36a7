import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

// Folders that import no other folder, and that any folder may import.
const LEAVES = ['errors', 'lifetime', 'text', 'system'];
// Folders whose types any folder may import.
const SHARED_TYPES = ['protocol', 'status', 'config'];
// The one file of the session that its clients may import, for the types of its calls.
const CALL_TYPES = 'session/calls/types';
const MAY_IMPORT = {
  boot: ['cli', 'host', 'protocol'],
  cli: ['protocol', 'store', 'config'],
  doctor: ['agents', 'hookserver', 'panes', 'protocol', 'config'],
  host: ['ui', 'session', 'hookserver', 'notify', 'protocol', 'config', 'store'],
  ui: ['panes', 'status', 'protocol'],
  session: ['agents', 'panes', 'status', 'store', 'git', 'project', 'protocol'],
  project: ['config', 'git', 'store', 'protocol'],
  agents: ['status', 'protocol'],
  panes: ['protocol'],
  store: ['protocol'],
  config: ['protocol'],
  hookserver: [],
  git: [],
  notify: ['protocol'],
  protocol: [],
  status: [],
  ...Object.fromEntries(LEAVES.map((leaf) => [leaf, []])),
};

const importDirection = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const reachable = [folder, ...allowed, ...LEAVES];
  const patterns = Object.keys(MAY_IMPORT)
    .filter((other) => !reachable.includes(other))
    .map((other) => ({
      regex: `^(\\.\\./)+(?!${CALL_TYPES}$)${other}/`,
      allowTypeImports: SHARED_TYPES.includes(other),
      message: `${folder}/ may not import ${other}/: see docs/architecture.md.`,
    }));
  if (folder !== 'panes') patterns.push({ regex: '^@xterm/', message: 'Only panes/ knows xterm.' });
  return { files: [`lib/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

const NO_OTHER_PROCESS = {
  selector: ':not(ImportDeclaration[importKind="type"]) > Literal[value=/child_process$/]',
  message: 'Only system/jobs.ts starts a process that is not a pane.',
};
const NO_WAITING = {
  selector: 'Identifier[name=/Sync$/]',
  message: "The host's thread waits for nothing outside: use an asynchronous call, inside unlessStalled.",
};

const nodeGlobals = Object.fromEntries(Object.getOwnPropertyNames(globalThis).map((name) => [name, 'readonly']));

export default defineConfig(
  { ignores: ['dist', '.cache', '**/node_modules'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: nodeGlobals },
    // Matching control characters is a terminal's daily work.
    rules: { 'no-control-regex': 'off', eqeqeq: 'error' },
  },
  {
    files: ['bin/*.js', '**/*.cjs'],
    languageOptions: { sourceType: 'commonjs', globals: { __dirname: 'readonly' } },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
  {
    files: ['lib/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  importDirection,
  {
    files: ['lib/**/*.ts'],
    ignores: ['lib/system/jobs.ts'],
    rules: { 'no-restricted-syntax': ['error', NO_OTHER_PROCESS] },
  },
  {
    files: ['lib/{agents,config,git,hookserver,notify,project,session,ui}/**/*.ts'],
    // These touch only nsq's own folder.
    ignores: ['lib/agents/launch/layer.ts', 'lib/session/agent/{handover,screen-file}.ts'],
    rules: { 'no-restricted-syntax': ['error', NO_OTHER_PROCESS, NO_WAITING] },
  },
);
