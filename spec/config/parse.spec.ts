import { describe, expect, it } from 'vitest';
import { DEFAULTS } from '../../lib/config/defaults';
import { parseConfig } from '../../lib/config/parse';

const read = (text: string | Buffer) => parseConfig(Buffer.from(text), 'config.toml');
const SAMPLE = `# Café
leader = "C-a"
theme = "light"
silence = 4

[keys]
zoom = ["f", "Alt+Enter"]

[agents.codex]
command = "npx codex"
args = '''
--model "big one"
'''
`;

describe('config.toml', () => {
  it('changes what it names, and keeps every other default', async () => {
    expect(await read('')).toEqual(DEFAULTS);
    expect(await read(SAMPLE)).toEqual({
      ...DEFAULTS,
      leader: 'C-a',
      theme: 'light',
      silence: 4,
      keys: { zoom: ['f', 'M-Enter'] },
      agents: { ...DEFAULTS.agents, codex: { command: ['npx', 'codex'], args: ['--model', 'big one'] } },
    });
  });

  it('reads a CLI of your own from lists or from lines', async () => {
    const { agents } = await read('[agents.acme]\ncommand = "npx acme"\nprompt = "--ask {prompt}"\nresume = ["-c"]');
    const words = { prompt: ['--ask', '{prompt}'], resume: ['-c'], dangerous: [] };
    expect(agents).toEqual({ ...DEFAULTS.agents, acme: { command: ['npx', 'acme'], args: [], words } });
  });

  it.each([
    ['a byte order mark', `\ufeff${SAMPLE}`],
    ['CRLF', SAMPLE.replaceAll('\n', '\r\n')],
    ['CR', SAMPLE.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le')],
    ['UTF-16, big end first', Buffer.from(`\ufeff${SAMPLE}`, 'utf16le').swap16()],
    ['Latin-1', Buffer.from(SAMPLE, 'latin1')],
    ['capitals in a choice', SAMPLE.replace('light', 'Light')],
    ...['Ctrl+A', 'ctrl-a', 'Control + a', '^A', 'c-A'].map((key) => [key, SAMPLE.replace('C-a', key)]),
  ])('reads the same with %s', async (_form, text) => {
    expect(await read(text)).toEqual(await read(SAMPLE));
  });

  it.each([
    ['mouse = true\n\nscrolback = 5', /line 3: "scrolback" is not a setting\. The nearest is "scrollback"/],
    ['[sidebar]\nside = "left"\n[agents.claud]\nargs = []', /line 3: "agents\.claud" .* "claude"/],
    ['[agents.claude]\nargs = []\n[agents.codex]\nargs = [\n  7,\n]', /line 4: "agents\.codex\.args" must be text/],
    ['[agents.acme]\nargs = []', /line 1: "agents\.acme" has no command/],
    ['[agents.acme]\ncommand = "a"\nprompt = "--ask"', /line 3: .*where the prompt goes/],
    ['[agents.acme]\ncommand = "a"\nresme = "-c"', /line 3: .*The nearest is "resume"/],
    ['[agents.shell]\ncommand = "a"', /line 1: .*is a kind of pane already/],
    ['[agents."a,b"]\ncommand = "a"', /line 1: .*cannot be the name of a CLI/],
    ['[agents]\ncommand = "a"', /line 2: .*\[agents\.NAME\]/],
    ['[keys]\nzom = "f"', /line 2: "keys\.zom" .* "zoom"/],
    ['[keys]\nzoom = "f"\nhelp = "f"', /line 3: "keys\.help" takes "f", and so does "zoom"/],
    ['[sidebar]\ntheme = "dark"', /line 2: .*move the line above the first \[table\]/],
    ['width = 30', /line 1: .*under \[sidebar\]/],
    ['theme = "drak"', /line 1: "theme" must be one of .* Did you mean "dark"/],
    ['leader = "Ctrl+Spcae"', /line 1: "leader" must be a key.* Did you mean "Space"/],
    ['scrollback = "10000"', /whole number from 0 to 1000000.*without quotes/],
    ['silence = nan', /"silence" must be a number of seconds/],
    ['sidebar = "right"', /must be a table, under a line \[sidebar\]/],
    ['[worktree]\ncopy = ["../secrets"]', /line 2: .*from the top of the repository/],
    ['\nleader = C-a', /line 2: `leader = C-a` is not TOML.*name = "text"/],
    ['theme = “dark”', /line 1: .*straight quotes/],
    ['mouse = true\nmouse = false', /line 2: .*only once/],
  ])('names the line and the way out for %j', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});
