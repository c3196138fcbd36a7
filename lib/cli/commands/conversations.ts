import { wrongUsage } from '../../errors/refusal';
import { BUILT_IN_CLIS, isBuiltInCli } from '../../protocol/clis';
import { configFile } from '../../protocol/paths';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';
import { currentCaller } from '../caller';
import { listAgents } from '../client';
import { defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson, warn } from '../output';
import { localTime, printTable } from '../table';

export const conversations = defineCommand({
  name: 'conversations',
  positionals: '[cli]',
  choices: { cli: BUILT_IN_CLIS },
  summary: "List a folder's conversations, newest first, with those begun outside nsq",
  flags: { cwd: textFlag('The folder; this one by default'), ...jsonFlag },
  examples: [['nsq conversations codex', 'Then `nsq run codex --resume ID` takes one over']],
  async run({ paths, words: [kind], flags: { cwd, json } }) {
    if (kind !== undefined && !isBuiltInCli(kind))
      throw wrongUsage(
        `"${plainLine(kind, 60)}" is not a built-in agent CLI.${didYouMean(kind, BUILT_IN_CLIS) || ` Choose one of ${BUILT_IN_CLIS.join(', ')}.`}`,
      );
    const { listConversations } = await import('../../session/conversations/main');
    const { config, mistake } = await (
      await import('../../config/config-file')
    ).ConfigFile.read(configFile(paths.home));
    if (mistake) throw mistake;
    const agents = await listAgents(paths);
    const { conversations: found, problems } = await listConversations({ cwd, kind }, currentCaller(), config, agents);
    const rows = found.map(({ id, cli, updated, agent, title }) => [id, cli, localTime(updated), agent ?? '', title]);
    if (json) printJson(found);
    else if (found.length > 0) printTable(['ID', 'CLI', 'UPDATED', 'AGENT', 'TITLE'], rows);
    else if (problems.length === 0) print('This folder has no conversations.');
    for (const problem of problems) warn(problem);
    return problems.length > 0 ? 1 : 0;
  },
});
