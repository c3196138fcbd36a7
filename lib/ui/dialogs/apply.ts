import { basename } from 'node:path';
import { Refusal } from '../../errors/refusal';
import type { Result } from '../../session/calls/types';
import { causeOf } from '../calls/made-call';
import { type Line, line, paragraph } from '../chrome/spans';
import type { Workspace } from '../workspace';
import { Confirm } from './confirm';
import { Decision } from './decision';
import { Lookup } from './lookup';
import { askToTrust } from './trust';

type Steps = Result<'apply'>;

const isDue = ({ action }: Steps[number]): boolean => action !== 'none';

function stepLines(steps: Steps, width: number): Line[] {
  if (steps.length === 0) return paragraph('It is trusted, and names no service and no agent.', width);
  const nameCols = Math.max(...steps.map(({ name }) => name.length)) + 2;
  const rows = steps.map((step) => {
    const what = `${step.action === 'start' ? 'again: ' : ''}${step.command ?? step.kind}`;
    return isDue(step)
      ? line(['+ ', 'good'], [step.name.padEnd(nameCols), 'strong'], [what])
      : line([`  ${step.name.padEnd(nameCols)}running already`, 'muted']);
  });
  return steps.some(isDue) ? rows : [...rows, line(), line(['Nothing is missing.', 'good'])];
}

function outcomeText(steps: Steps): string {
  const started = steps.filter((step) => isDue(step) && step.error === null).map(({ name }) => name);
  return [
    ...(started.length > 0 ? [`Started ${started.join(', ')}.`] : []),
    ...steps.flatMap(({ name, error }) => (error === null ? [] : `${name} could not start: ${error}`)),
    ...steps.flatMap(({ name, outdated }) => (outdated ? `${name} runs its old command until it is restarted.` : [])),
  ].join('\n');
}

/** Shows what the trusted file would start, and starts it on `y`. */
function askToApply(workspace: Workspace, cwd: string): void {
  const plan = new Lookup<Steps>(workspace);
  plan.start((options) => workspace.calls.make('apply', { cwd, dryRun: true }, options));
  workspace.open(
    new Decision(workspace, {
      name: 'start',
      title: `Start what nsq.toml names in ${basename(cwd)}?`,
      body: (width) => (plan.value ? stepLines(plan.value, width) : plan.lines(width)),
      isReady: () => (plan.value?.length ?? 0) > 0,
      async submit(options) {
        const steps = await workspace.calls.make('apply', { cwd }, options);
        const hasFailed = steps.some(({ error }) => error !== null);
        workspace.say(outcomeText(steps) || 'Nothing was missing.', hasFailed);
      },
      onClose: () => plan.cancel(),
    }),
  );
}

function trustAndApply(workspace: Workspace, { top, standing, namesPanes }: Result<'projectFile'>): void {
  if (standing === 'trusted') return askToApply(workspace, top);
  askToTrust(workspace, top, () => (namesPanes ? askToApply(workspace, top) : workspace.say('Trusted nsq.toml.')));
}

/** The next step for the repository of a folder: writing its file, trusting it, or starting what it names. */
export async function openProject(workspace: Workspace, cwd: string): Promise<void> {
  const project = await workspace.calls.make('projectFile', { cwd });
  if (project.standing !== 'missing') return trustAndApply(workspace, project);
  const text = `${project.top} has none. It would name the set-up and the check for the lockfiles there, with examples of services and agents.`;
  const write = async (): Promise<void> => {
    const { file } = await workspace.calls.make('init', { cwd });
    workspace.say(`Wrote ${file}. Edit it, then press ${workspace.keymap.label('project')} to trust it.`);
  };
  workspace.open(new Confirm(workspace, { title: 'Write an nsq.toml?', text }, () => workspace.holdInputFor(write())));
}

/** For a workspace that has opened empty. The user may be typing to its shell, so no single key trusts the file. */
export async function offerProject(workspace: Workspace): Promise<void> {
  try {
    const project = await workspace.calls.make('projectFile', {});
    if (!project.namesPanes || workspace.dialog || workspace.terminal.scope.closed) return;
    const text = `The nsq.toml of ${basename(project.top)} names services or agents, and is not trusted yet. Read it now?`;
    const question = { title: 'Start this project?', text };
    if (project.standing === 'trusted') askToApply(workspace, project.top);
    else workspace.open(new Confirm(workspace, question, () => trustAndApply(workspace, project)));
    workspace.strayKeys.trip('A question has opened');
  } catch (error) {
    const cause = causeOf(error);
    if (cause instanceof Refusal && ['bad-config', 'unreadable-file'].includes(cause.code)) workspace.showError(error);
  }
}
