import type { Result } from '../../session/calls/types';
import { counted } from '../../text/count';
import { type Line, line, paragraph } from '../chrome/spans';
import type { Workspace } from '../workspace';
import { Decision, type Subject } from './decision';
import { Lookup } from './lookup';
import { TextField } from './text-field';

type Preview = Result<'mergePreview'>;

function commitLines({ commits, commitCount, uncommitted }: Preview): Line[] {
  const unlisted = commitCount - commits.length;
  return [
    ...(uncommitted ? [line(['+ its uncommitted work', 'attention'])] : []),
    ...commits.map(({ id, subject }) => line([`${id} `, 'muted'], [subject])),
    ...(unlisted > 0 ? [line([`and ${counted(unlisted, 'older commit')}`, 'muted'])] : []),
  ];
}

function warningLines({ into, conflicts, squashOnly }: Preview, width: number, wayOut: string): Line[] {
  if (conflicts.length > 0) {
    return paragraph(`It conflicts with ${into} in: ${conflicts.join(', ')}. ${wayOut}`, width, 'bad');
  }
  if (!squashOnly) return [];
  return paragraph(
    `It starts with commits that ${into} lacks, so its own work can land only squashed.`,
    width,
    'attention',
  );
}

function previewLines(preview: Preview, width: number, wayOut: string): Line[] {
  const { branch, into, commitCount, changes } = preview;
  if (changes.files.length === 0) return paragraph(`${branch} has nothing that ${into} lacks.`, width);
  return [
    ...paragraph(`${branch} into ${into}`, width, 'strong'),
    line(
      [`${counted(commitCount, 'commit')}, ${counted(changes.files.length, 'file')}, `],
      [`+${changes.added}`, 'good'],
      [` -${changes.removed}`, 'bad'],
    ),
    ...warningLines(preview, width, wayOut),
    ...(preview.hasCheck ? paragraph('Any check in nsq.toml runs first, on the merged result.', width, 'muted') : []),
    line(),
    ...commitLines(preview),
  ];
}

interface MergeOptions {
  /** The names of the rivals that go to the trash once it is merged. */
  rivals?: string[];
  onMerged?: () => void;
  onClose?: () => void;
}

/** Shows what a merge would land and where, and lands it on `y`. */
export function askToMerge(
  workspace: Workspace,
  { id: agent, name }: Subject,
  { rivals, onMerged, onClose }: MergeOptions = {},
): void {
  const call = rivals ? 'keep' : 'merge';
  const preview = new Lookup<Preview>(workspace);
  const message = new TextField();
  const into = new TextField();
  const squash = { key: 's', label: 'Squash it into one commit', on: false };
  const skipCheck = { key: 'c', label: 'Skip the check', on: false };
  const ticks = [squash];
  const options = (): { squash?: true; into?: string } => ({
    squash: squash.on || undefined,
    into: into.text.trim() || undefined,
  });
  const wayOut = workspace.agents.some(({ id }) => id === agent)
    ? `To resolve that in its worktree, go to ${name} and update it with ${workspace.keymap.label('update')}.`
    : 'Resolve that in its worktree first.';
  let previewed: string | undefined;
  const look = (): void => {
    if (previewed === JSON.stringify(options())) return;
    previewed = JSON.stringify(options());
    preview.start(async (given) => {
      const found = await workspace.calls.make('mergePreview', { agent, ...options() }, given);
      if (found.hasCheck && !ticks.includes(skipCheck)) ticks.push(skipCheck);
      return found;
    });
  };
  look();
  workspace.open(
    new Decision(workspace, {
      name: call,
      title: rivals ? `Merge ${name}, and send ${rivals.join(', ')} to the trash?` : `Merge ${name}?`,
      body: (width) =>
        preview.value
          ? [...preview.notice(width), ...previewLines(preview.value, width, wayOut)]
          : preview.lines(width),
      fields: [
        { label: 'Message', field: message, placeholder: () => preview.value?.message ?? '' },
        { label: 'Into', field: into, placeholder: () => preview.value?.into ?? '' },
      ],
      ticks,
      onChange: look,
      isReady: () => preview.value?.conflicts.length === 0,
      submit(given) {
        const args = { agent, message: message.text.trim() || undefined, ...options(), shown: preview.value?.shown };
        return preview.actingOn(
          workspace.calls.makeAndShow(call, { ...args, noCheck: skipCheck.on || undefined }, given).then(onMerged),
        );
      },
      onClose() {
        preview.cancel();
        onClose?.();
      },
    }),
  );
}
