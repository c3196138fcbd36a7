import { wrongUsage } from '../../errors/refusal';
import type { AgentInfo } from '../../protocol/agent-info';
import { BUILT_IN_CLIS, isBuiltInCli, SOME_CLI } from '../../protocol/clis';
import type { SessionPaths } from '../../protocol/paths';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';
import { cliNames } from '../cli-names';
import { callStarting } from '../client';
import { agentList, defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson, warn } from '../output';
import { checkCanGoToAgent, goToAgent } from '../open-workspace';

async function kindOf(cli: string | undefined, command: string[], paths: SessionPaths): Promise<string> {
  if (isBuiltInCli(cli)) return cli;
  if (cli === undefined && command.length > 0) return 'command';
  const { names, mistake } = await cliNames(paths);
  if (mistake && cli !== undefined) throw mistake;
  if (cli !== undefined && names.includes(cli)) return cli;
  const cause =
    cli === undefined
      ? 'Nothing was given to run.'
      : `"${plainLine(cli, 60)}" is not an agent CLI.${didYouMean(cli, names)}`;
  throw wrongUsage(
    `${cause} Use \`nsq run ${names.join('|')} [PROMPT]\`, or \`nsq run -- COMMAND\` for anything else.`,
  );
}

/** Null unless several agents are asked for. */
async function rivalsOf(
  cli: string | undefined,
  count: string | undefined,
  paths: SessionPaths,
): Promise<{ kinds: string[]; count?: number } | null> {
  if (count === undefined && !cli?.includes(',')) return null;
  if (count !== undefined && !/^[1-9]\d{0,5}$/.test(count))
    throw wrongUsage(`--count takes a number from 1, not "${plainLine(count, 40)}".`);
  if (cli === undefined) throw wrongUsage(`--count is for an agent CLI. Name one, such as ${SOME_CLI}.`);
  const kinds = await Promise.all(agentList(cli).map((word) => kindOf(word, [], paths)));
  return { kinds, count: count === undefined ? undefined : Number(count) };
}

function startedText({ name, id, branch, worktree }: AgentInfo): string {
  return `Started ${name} (${id})${worktree ? ` on the branch ${branch}, in ${worktree}` : ''}.`;
}

function variableOf(setting: string): [string, string] {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(setting) ?? [];
  if (name === undefined || value === undefined)
    throw wrongUsage(`--env takes NAME=VALUE, not "${plainLine(setting, 60)}".`);
  return [name, value];
}

export const run = defineCommand({
  name: 'run',
  positionals: '[cli] [prompt]',
  passesOn: true,
  summary: `Start an agent (${BUILT_IN_CLIS.join(', ')}, or one from the config), or after -- a plain command`,
  flags: {
    name: textFlag('Its name; rivals are NAME-1, NAME-2 and so on'),
    count: textFlag('Start this many of each CLI as rivals, in worktrees of their own'),
    cwd: textFlag('Its folder; this one by default'),
    in: textFlag('Run it in the folder of this agent'),
    service: {
      type: 'boolean',
      describe: 'A plain command that keeps running: you are notified only if it ends, and `up` starts it again',
    },
    env: { ...textFlag('NAME=VALUE to set, and to save with it; may be repeated'), array: true },
    tab: textFlag('The tab to put it in, which is made if there is none'),
    worktree: { type: 'boolean', describe: 'Give it its own branch and git worktree' },
    base: textFlag('What the worktree starts from; HEAD by default'),
    branch: textFlag("The worktree's branch; nsq/NAME by default"),
    model: textFlag("The CLI's model"),
    dangerous: { type: 'boolean', describe: 'Grant its permissions without asking' },
    plan: { type: 'boolean', describe: 'Start it in plan mode' },
    lead: { type: 'boolean', describe: 'Give it tools to start and direct other agents' },
    resume: textFlag('The id of a conversation to take over'),
    attach: { type: 'boolean', describe: 'Open the workspace on it' },
    ...jsonFlag,
  },
  examples: [
    ['nsq run claude "fix the failing test"', 'An agent with a first prompt'],
    ['nsq run codex --name api --worktree', 'On a branch of its own'],
    ['nsq run claude,codex "add a cart" --name cart', 'Rivals, to compare and keep one of'],
    ['nsq run claude -- --add-dir ../docs', "With the CLI's own arguments"],
    ['nsq run --name dev -- npm run dev', 'A plain command'],
    [`nsq run --service --in api -- sh -c 'npm run dev -- --port $NSQ_PORT'`, "A server in an agent's worktree"],
  ],
  async run({ paths, words: [cli, prompt], rest, flags }) {
    const { name, cwd, tab, model, dangerous, plan, resume, base, branch } = flags;
    const env = Object.fromEntries((flags.env ?? []).map(variableOf));
    const shared = { args: rest, prompt, name, cwd, env, tab, model, dangerous, plan };
    if (flags.attach) checkCanGoToAgent(paths);
    const rivals = await rivalsOf(cli, flags.count, paths);
    if (flags.in !== undefined && cwd !== undefined) throw wrongUsage('Give either --in or --cwd.');
    if (flags.service && cli !== undefined)
      throw wrongUsage('--service is for a plain command: `nsq run --service -- COMMAND`.');
    if (rivals) {
      if (flags.in !== undefined) throw wrongUsage('--in is for one agent. Rivals get worktrees of their own.');
      if ((resume ?? branch ?? flags.lead) !== undefined)
        throw wrongUsage('--lead, --resume and --branch are for one agent, not for rivals.');
      const agents = await callStarting(paths, 'runRivals', { ...shared, ...rivals, base });
      if (flags.json) printJson(agents);
      else print(agents.map(startedText).join('\n'));
      if (flags.attach && agents[0]) await goToAgent(paths, agents[0].id);
      return;
    }

    const kind = await kindOf(cli, rest, paths);
    const cliFlag = (['model', 'dangerous', 'plan', 'resume', 'lead'] as const).find(
      (flag) => flags[flag] !== undefined,
    );
    if (kind === 'command' && cliFlag) throw wrongUsage(`--${cliFlag} is for an agent CLI, not for a plain command.`);
    if (!flags.worktree && (base ?? branch) !== undefined)
      throw wrongUsage('--base and --branch go with --worktree. Add that.');
    const worktree = flags.worktree ? { base, branch } : undefined;
    const agent = await callStarting(paths, 'run', {
      ...shared,
      kind,
      resume,
      worktree,
      service: flags.service,
      lead: flags.lead,
      in: flags.in,
    });
    if (flags.json) printJson(agent);
    else print(startedText(agent));
    if (resume !== undefined && agent.conversation !== resume)
      warn(`${kind} has no conversation ${resume}, so ${agent.name} has begun a new one.`);
    if (flags.attach) await goToAgent(paths, agent.id);
  },
});
