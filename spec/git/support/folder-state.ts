import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Every file and link below a folder, with its bytes and mode, read with no help from git. Names have a character a byte. */
export function stateOf(top: string, { withGit = false } = {}): Record<string, string> {
  const state = {};
  const visit = (folder: string) => {
    for (const entry of readdirSync(Buffer.from(`${top}/${folder}`, 'latin1'), 'latin1')) {
      const name = folder + entry;
      const path = Buffer.from(`${top}/${name}`, 'latin1');
      const stats = lstatSync(path);
      if (entry === '.git' && !withGit) continue;
      if (stats.isDirectory()) visit(`${name}/`);
      else if (stats.isSymbolicLink()) state[name] = `link to ${readlinkSync(path, 'latin1')}`;
      else if (stats.isFile()) state[name] = `${(stats.mode & 0o7777).toString(8)} ${readFileSync(path, 'latin1')}`;
    }
  };
  visit('');
  return state;
}
