import { defineCommand } from '../command';

export const open = defineCommand({
  name: '',
  summary: 'Open the workspace: start it, resume it or reattach. In it, Ctrl+] then ? lists the keys.',
  flags: {
    foreground: { type: 'boolean', describe: 'Run the host in this process: it cannot detach' },
    version: { type: 'boolean', describe: 'Print the version' },
  },
  examples: [
    ['nsq', 'Open the workspace'],
    ['nsq run claude "fix the failing test"', 'Start an agent in this folder'],
    ['nsq run --help', 'Help on one command'],
  ],
  async run({ paths, flags }) {
    const { openInForeground, openWorkspace } = await import('../open-workspace');
    await (flags.foreground ? openInForeground(paths) : openWorkspace(paths));
  },
});
