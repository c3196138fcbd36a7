import { wrongUsage } from '../../errors/refusal';
import type { WorktreeInfo } from '../../protocol/agent-info';
import { SOME_CLI } from '../../protocol/clis';
import { daysLeft } from '../../text/durations';
import { currentCaller } from '../caller';
import { call, tryCall } from '../client';
import { defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson } from '../output';
import { printTable } from '../table';

function workOf({ landing, trouble, expires }: WorktreeInfo): string {
  if (expires) return daysLeft(expires);
  return landing?.state ?? trouble ?? 'folder gone';
}

export const worktrees = defineCommand({
  name: 'worktrees',
  summary: 'List the worktrees that nsq made: with an agent, left over, or in the trash',
  flags: {
    prune: { type: 'boolean', describe: 'Move the left-over ones that are merged or empty to the trash' },
    restore: textFlag('Bring this one back from the trash, and print its folder'),
    ...jsonFlag,
  },
  examples: [
    ['nsq worktrees --prune', 'Tidy up'],
    ['cd "$(nsq worktrees --restore api)"', 'Undo `nsq rm api --worktree`'],
  ],
  async run({ paths, flags: { prune, restore, json } }) {
    if (prune && restore !== undefined) throw wrongUsage('Give either --prune or --restore.');
    if (prune || restore !== undefined) {
      const changing =
        restore === undefined ? call(paths, 'pruneWorktrees', {}) : call(paths, 'restoreWorktree', { name: restore });
      const { message, ...result } = await changing;
      return json ? printJson(result) : print(message);
    }
    const found =
      (await tryCall(paths, 'worktrees', {}))?.result ??
      (await (await import('../../session/checkout/main')).listWithoutHost(paths, currentCaller()));
    if (json) return printJson(found);
    if (found.length === 0) return print(`No worktrees. \`nsq run ${SOME_CLI} --worktree\` makes one.`);
    const rows = found.map((each) => [each.name, each.state, workOf(each), each.branch, each.path]);
    printTable(['NAME', 'STATE', 'WORK', 'BRANCH', 'FOLDER'], rows);
  },
});
