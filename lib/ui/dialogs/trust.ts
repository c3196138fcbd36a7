import { Refusal } from '../../errors/refusal';
import type { Call, Result } from '../../session/calls/types';
import { type Line, line, paragraph, wrap } from '../chrome/spans';
import type { Workspace } from '../workspace';
import { Decision } from './decision';
import { Lookup } from './lookup';

type ProjectFile = Result<'projectFile'>;

const NEEDS_TRUST = ['project-untrusted', 'project-file-gone'];

/** The whole file, with a mark on each line that is not in what was trusted before. */
function fileLines({ file, text, trustedText }: ProjectFile, width: number): Line[] {
  if (text === null)
    return paragraph(`${file} has gone since you trusted it. Do without its check, set-up and teardown?`, width);
  const known = new Set((trustedText ?? text).split('\n'));
  const rows = text
    .trimEnd()
    .split('\n')
    .flatMap((each) => {
      const role = each.trimStart().startsWith('#') ? 'muted' : 'plain';
      return wrap(each, width - 2).map((row) =>
        known.has(each) ? line(['  '], [row, role]) : line([`+ ${row}`, 'attention']),
      );
    });
  const news = trustedText === null ? 'is new to nsq' : 'has changed since you trusted it';
  return [...paragraph(`${file} ${news}. Its commands would run as you.`, width), line(), ...rows];
}

/** Shows a repository's nsq.toml, and trusts on `y` just the text that it has shown. */
export function askToTrust(workspace: Workspace, cwd: string, onTrusted: () => void): void {
  const file = new Lookup<ProjectFile>(workspace);
  file.start((options) => workspace.calls.make('projectFile', { cwd }, options));
  const dialog = new Decision(workspace, {
    name: 'trust',
    title: 'Trust this nsq.toml?',
    body: (width) => (file.value ? [...file.notice(width), ...fileLines(file.value, width)] : file.lines(width)),
    isReady: () => file.value !== null,
    mustBeRead: true,
    async submit(options) {
      const again = await file.actingOn(workspace.calls.make('trust', { cwd, shown: file.value?.shown }, options));
      if (!again) onTrusted();
      return again;
    },
    onClose: () => file.cancel(),
  });
  workspace.open(dialog);
  // The key that led here, held down or typed on, must not answer this too.
  workspace.strayKeys.tripForNextKey('Read the file first', performance.now());
}

/** When a dialog is refused because the file is not trusted, the file opens over that dialog. */
export function offeringTrust(call: Call, workspaceOf: () => Workspace): Call {
  return (name, args, options) => {
    const asker = workspaceOf().dialog;
    return call(name, args, options).catch((error: unknown) => {
      const workspace = workspaceOf();
      const folder = error instanceof Refusal && NEEDS_TRUST.includes(error.code) && error.details.folder;
      if (folder && asker?.submission && asker === workspace.dialog) {
        askToTrust(workspace, folder, () => {
          asker.submission?.forgetFailure?.();
          workspace.say('Trusted. Now try again.');
        });
      }
      throw error;
    });
  };
}
