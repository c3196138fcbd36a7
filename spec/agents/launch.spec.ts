import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { hookCommands } from '../../lib/agents/launch/layer';
import { adapters } from '../../lib/agents/registry';
import { scratchFolder } from '../support/scratch';
import { launchSpec, rig } from './support/rig';

const prepare = async (kind, overrides) => adapters[kind].prepare(launchSpec(overrides));

describe.each([
  ['claude', '2.1.358', '--dangerously-skip-permissions'],
  ['codex', '0.177.3', '--yolo'],
  ['opencode', '1.19.5', '--auto'],
  ['opencode', '2.2.5', '--auto'],
  ['qwen', '0.24.4', '--yolo'],
] as const)('a launch of %s %s', (kind, version, bypassFlag) => {
  it('keeps its secret out of the command and the environment, in files that only the user can read', async () => {
    const spec = launchSpec({ version });
    expect(JSON.stringify((await adapters[kind].prepare(spec)).program)).not.toContain('made-up-secret');
    const paths = readdirSync(spec.layer, { recursive: true }).map((name) => join(spec.layer, String(name)));
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    expect(paths.some((path) => statSync(path).isFile() && readFileSync(path).includes('made-up-secret'))).toBe(true);
  });

  it("counts the user's own flag as dangerous, and drops it once dangerous mode is switched off", async () => {
    expect((await prepare(kind, { version })).bypassesPermissions).toBe(false);
    expect((await prepare(kind, { version, args: [bypassFlag] })).bypassesPermissions).toBe(true);
    const revoked = await prepare(kind, { version, args: [bypassFlag], dangerousRevoked: true });
    expect(revoked.bypassesPermissions).toBe(false);
    expect(revoked.program.args).not.toContain(bypassFlag);
  });

  it('says which version is needed when the CLI is too old', async () => {
    const { summary } = await rig(kind, { version: '0.9.0' });
    await expect
      .poll(() => summary().notice)
      .toMatch(/^version 0\.9\.0 is too old .* update to \d+\.\d+\.\d+ or later$/);
    expect(await adapters[kind].cli.diagnose(launchSpec({ version }))).toEqual({ version, problems: [] });
  });

  it('ignores events and fields that it does not know', async () => {
    const { hook, statuses } = await rig(kind, { version });
    const events = [{ type: 'session.dreamt', data: { sessionID: 7 } }, 'junk'];
    for (const payload of [
      {},
      { hook_event_name: 'Dream' },
      { hook_event_name: 'PostToolUse', tool_input: 7 },
      { pid: 1, events },
    ]) {
      expect(await hook(payload)).toEqual({});
    }
    expect(statuses).toEqual(['idle']);
  });
});

describe("OpenCode's settings", () => {
  it("keep the user's own, comments and relative plugins included", async () => {
    const theirs = join(scratchFolder(), 'tui.jsonc');
    writeFileSync(theirs, '{ // mine\n "theme": "a//b,}", "plugin": ["./mine.js", "file:///x/nsq-plugin/tui.js",], }');
    const { env } = (await prepare('opencode', { version: '1.19.5', env: { OPENCODE_TUI_CONFIG: theirs } })).program;
    expect(JSON.parse(readFileSync(env.OPENCODE_TUI_CONFIG, 'utf8'))).toEqual({
      theme: 'a//b,}',
      plugin: [join(theirs, '../mine.js'), expect.stringMatching(/layer\/nsq-plugin\/tui\.js$/)],
    });
  });

  it('are refused by name when they cannot be read', async () => {
    const launch = prepare('opencode', { version: '2.2.5', env: { OPENCODE_CLI_CONFIG_CONTENT: '{"plugins' } });
    await expect(launch).rejects.toThrow('The settings in OPENCODE_CLI_CONFIG_CONTENT are not JSON');
  });
});

describe('the command of a hook', () => {
  async function listener(respond) {
    const server = createServer(respond).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return { server, url: `http://127.0.0.1:${server.address().port}` };
  }

  async function runHook(url, env = {}) {
    const spec = launchSpec({
      layer: join(scratchFolder(), `it's "$(x)" here`),
      listen: async () => ({ url, secret: 's' }),
    });
    const running = promisify(execFile)('sh', ['-c', (await hookCommands(spec)).prompt], {
      env: { ...spec.env, ...env },
    });
    running.child.stdin.end('{"a":1}');
    return running;
  }

  it('posts its input past a proxy, from a folder of any name, and prints the reply', async () => {
    const proxy = await listener((_, response) => response.end('proxied'));
    const { url } = await listener(async (request, response) =>
      response.end(`${request.headers.authorization} ${await text(request)}`),
    );
    expect((await runHook(url, { http_proxy: proxy.url, ALL_PROXY: proxy.url })).stdout).toBe('Bearer s {"a":1}');
  });

  it('succeeds in silence when the listener is gone, hangs or refuses', async () => {
    const gone = await listener(() => {});
    await once(gone.server.close(), 'close');
    const others = [await listener(() => {}), await listener((_, response) => response.writeHead(401).end('No'))];
    for (const { url } of [gone, ...others]) expect(await runHook(url)).toEqual({ stdout: '', stderr: '' });
  });

  it('is said to need curl where there is none', async () => {
    const { problems } = await adapters.claude.cli.diagnose(launchSpec({ env: { PATH: scratchFolder() } }));
    expect(problems).toEqual([expect.stringContaining('install curl')]);
  });
});
