import { defineConfig } from 'vitest/config';

const project = (name, include, options = {}) => ({ test: { name, include, ...options } });
// Generous, so that a loaded machine is slow and not red. No spec waits this long to pass.
const patient = { testTimeout: 90_000, hookTimeout: 90_000, expect: { poll: { timeout: 30_000, interval: 25 } } };
// OpenCode alone can take half a minute to start on a loaded machine.
const withRealClis = { ...patient, expect: { poll: { timeout: 90_000, interval: 25 } } };

export default defineConfig({
  test: {
    // One more than two cores, since the end-to-end specs spend part of their time waiting.
    maxWorkers: 3,
    projects: [
      project('unit', ['spec/**/*.spec.ts'], {
        ...patient,
        exclude: ['**/node_modules/**', 'spec/{e2e,release,soak,install}/**', 'spec/agents/real/**'],
      }),
      project('e2e', ['spec/{e2e,release}/**/*.spec.ts'], patient),
      project('macos-paths', ['spec/e2e/*.spec.ts'], {
        ...patient,
        env: { NSQ_SPEC_MACOS_PATHS: '1' },
        setupFiles: ['spec/support/macos-paths.cjs'],
      }),
      project('agents', ['spec/agents/real/**/*.spec.ts'], {
        ...withRealClis,
        testTimeout: 300_000,
        exclude: ['**/node_modules/**'],
        fileParallelism: false,
      }),
      project('install', ['spec/install/*.spec.ts'], { ...patient, testTimeout: 600_000 }),
      project('soak', ['spec/soak/*.spec.ts'], {
        ...withRealClis,
        testTimeout: 3_600_000,
        hookTimeout: 600_000,
        fileParallelism: false,
      }),
    ],
  },
});
