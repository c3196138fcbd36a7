import { basename, delimiter, join } from 'node:path';
import { BUILT_IN_CLIS } from '../../../protocol/clis';
import type { Program } from '../../../protocol/program';
import { findExecutable } from '../../../system/executables';
import type { Adapter, Launch, LaunchSpec } from '../../adapter';
import { writeLayerFile } from '../../launch/layer';
import { plainLaunch } from '../plain/command';
import { driveShell } from './driver';
import bashrc from './scripts/bashrc.bash?raw' with { type: 'text' };
import fishInit from './scripts/init.fish?raw' with { type: 'text' };
import pathFunctions from './scripts/path.sh?raw' with { type: 'text' };
import zshenv from './scripts/zshenv.zsh?raw' with { type: 'text' };
import { starterFolder, writeStarters } from './starters';

/** The program's only argument is `-l`, for a login shell. */
type SetUp = (program: Program, layer: string) => Program;

/** How each shell is made to read a file of ours beside the user's own, none of which is changed. */
const SET_UPS = new Map<string, SetUp>([
  [
    'bash',
    (program, layer) => {
      writeLayerFile(layer, 'path.sh', pathFunctions);
      // With -l it would not read ours, so ours reads the profile.
      const env = { ...program.env, ...(program.args.length > 0 && { NSQ_LOGIN_SHELL: '1' }) };
      return { ...program, env, args: ['--rcfile', writeLayerFile(layer, 'bashrc', bashrc)] };
    },
  ],
  [
    'zsh',
    (program, layer) => {
      writeLayerFile(layer, 'path.sh', pathFunctions);
      writeLayerFile(layer, '.zshenv', zshenv);
      const own = program.env.ZDOTDIR;
      return { ...program, env: { ...program.env, ...(own && { NSQ_OWN_ZDOTDIR: own }), ZDOTDIR: layer } };
    },
  ],
  [
    'fish',
    (program, layer) => {
      writeLayerFile(layer, 'init.fish', fishInit);
      return { ...program, args: [...program.args, '--init-command', 'source $NSQ_SHELL_LAYER/init.fish'] };
    },
  ],
]);

/** Any other shell gets the starters on the PATH that it begins with, and runs once its guest has ended. */
async function withStartersOnPath(program: Program, { layer, resumesGuest }: LaunchSpec): Promise<Program> {
  const { file, args, cwd, env } = program;
  const found = await Promise.all(BUILT_IN_CLIS.map((kind) => findExecutable(kind, env.PATH, cwd)));
  const starters = BUILT_IN_CLIS.filter((_kind, index) => found[index]).map((kind) => starterFolder(layer, kind));
  const withPath = { ...program, env: { ...env, ...(env.PATH && { PATH: [...starters, env.PATH].join(delimiter) }) } };
  if (!resumesGuest) return withPath;
  return { ...withPath, file: '/bin/sh', args: ['-c', '"$0"; exec "$@"', join(layer, 'guest'), file, ...args] };
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { layer, resumesGuest } = spec;
  const launch = plainLaunch(spec, driveShell);
  const isBare = launch.program.args.length === 0;
  const program = isBare && spec.loginShell ? { ...launch.program, args: ['-l'] } : launch.program;
  writeStarters(layer);
  const setUp = isBare ? SET_UPS.get(basename(program.file)) : undefined;
  if (!setUp) return { ...launch, program: await withStartersOnPath(program, spec) };
  const env = {
    ...program.env,
    NSQ_SHELL_LAYER: layer,
    NSQ_GUEST_KINDS: BUILT_IN_CLIS.join(' '),
    ...(resumesGuest && { NSQ_RESUME_GUEST: '1' }),
  };
  return { ...launch, program: setUp({ ...program, env }, layer) };
}

/** The user's shell. An agent CLI that is typed in it becomes its guest. */
export const shell: Adapter = {
  title: 'Shell',
  cli: null,
  restartsOnUp: true,
  closesOnExit: true,
  endsByExit: false,
  prepare,
  takeOver: driveShell,
};
