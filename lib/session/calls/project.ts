// A repository's nsq.toml: reading it, trusting it, writing a first one, and starting what it names.
import { resolve } from 'node:path';
import * as z from 'zod/mini';
import { Project } from '../../project/project';
import { writeProjectFile } from '../../project/template';
import { agentCannotTrust } from '../../protocol/sentences';
import { applyProject, isDownIn } from '../project/apply';
import { previewApply } from '../project/preview';
import type { Work } from '../services';
import { type CallContext, defineCall, nothingGuarded, optionalFlag, optionalText } from './call';

/** Any folder of the repository, relative to the caller's. */
const inFolder = z.strictObject({ cwd: optionalText });

function projectAround({ cwd = '.' }: { cwd?: string }, { session, caller }: CallContext & Work): Promise<Project> {
  return Project.around(session.services.paths.home, resolve(caller.cwd, cwd));
}

/** The file, to be shown. One with a mistake is refused. */
export const projectFile = defineCall({
  args: inFolder,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  async run(args, context) {
    const project = await projectAround(args, context);
    const { top, file, text, trustedText, standing, shown } = project;
    const namesPanes =
      text !== null && (await project.mentions(({ services, agents }) => services.length + agents.length > 0));
    return { top, file, text, trustedText, standing, shown, namesPanes };
  },
});

export const trust = defineCall({
  args: z.extend(inFolder, { shown: optionalText }),
  effect: 'changes',
  runsProgram: true,
  // Nothing under [security] allows it, so `run` refuses every agent.
  needs: nothingGuarded,
  async run(args, context) {
    if (context.role !== 'user') throw agentCannotTrust();
    return (await projectAround(args, context)).trust(args.shown);
  },
});

export const init = defineCall({
  args: inFolder,
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  run: async (args, context) => writeProjectFile((await projectAround(args, context)).top),
});

export const apply = defineCall({
  args: z.extend(inFolder, { dryRun: optionalFlag }),
  effect: 'launches',
  runsProgram: true,
  needs: ({ dryRun }) => [!dryRun && 'command'],
  async run(args, context) {
    const { session } = context;
    const project = await projectAround(args, context);
    if (args.dryRun) return previewApply(project, session.records(), isDownIn(session));
    return applyProject(project, session, context);
  },
});
