// A repository's nsq.toml, and whether the user has trusted it. Its commands come from a clone, so they are given out
// only while its text is the very text that the user has said yes to. Its going is a change too, or an agent could
// switch the check off by deleting the file.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { NO_SETTINGS, parseProject } from '../config/project-settings';
import { readProjectText } from '../config/read-text';
import type { ProjectSettings } from '../config/types';
import { Refusal } from '../errors/refusal';
import { readJson, writeJson } from '../git/records';
import { digestOf } from '../git/shown';
import { plainLine } from '../text/plain';
import { topOf, usersCheckout } from './location';

export const PROJECT_FILE = 'nsq.toml';

const trustSchema = z.object({ file: z.string(), text: z.string() });

type Standing = 'missing' | 'new' | 'changed' | 'trusted';

export function notInRepository(folder: string): Refusal {
  return new Refusal('no-project', `${plainLine(folder)} is not in a git repository, so it has no ${PROJECT_FILE}.`);
}

const trustFileOf = (home: string, file: string): string => join(home, 'trusted', `${digestOf([file])}.json`);

/** The file as it was at one moment. */
export class Project {
  private constructor(
    readonly home: string,
    /** The user's checkout. */
    readonly top: string,
    readonly text: string | null,
    /** What the user last said yes to. */
    readonly trustedText: string | null,
  ) {}

  /** `home` is NSQ_HOME, and `checkout` the top of a checkout or a worktree. */
  static async at(home: string, checkout: string): Promise<Project> {
    const top = await usersCheckout(home, checkout);
    const file = join(top, PROJECT_FILE);
    const text = await readProjectText(file);
    const trust = await readJson(trustFileOf(home, file), trustSchema);
    return new Project(home, top, text, trust?.file === file ? trust.text : null);
  }

  /** For any folder. It is refused outside a repository. */
  static async around(home: string, folder: string): Promise<Project> {
    const top = await topOf(folder);
    if (top === null) throw notInRepository(folder);
    return Project.at(home, top);
  }

  get file(): string {
    return join(this.top, PROJECT_FILE);
  }

  get standing(): Standing {
    if (this.text === null) return 'missing';
    if (this.trustedText === null) return 'new';
    return this.text === this.trustedText ? 'trusted' : 'changed';
  }

  /** Also where there is no file, and none was trusted. */
  get isAsTrusted(): boolean {
    return this.text === this.trustedText;
  }

  /** Stands for the text, so that a dialog trusts only what it has shown. */
  get shown(): string {
    return digestOf([this.file, this.text]);
  }

  /** What it says, to be used. With no file that is nothing. Refuses a file that has a mistake or is not trusted. */
  async settings(): Promise<ProjectSettings> {
    const settings = await this.read(this.text);
    const { standing, top } = this;
    if (this.isAsTrusted) return settings;
    if (standing === 'missing') {
      const loss = 'has gone since it was trusted, and with it any check and teardown';
      throw new Refusal('project-file-gone', `${plainLine(this.file)} ${loss}.`, { folder: top });
    }
    const cause = standing === 'new' ? 'is not trusted yet' : 'has changed since it was trusted';
    throw new Refusal('project-untrusted', `${plainLine(this.file)} ${cause}, and it can run commands.`, {
      folder: top,
    });
  }

  /** Whether something holds of the file, or of its last trusted text. It gives out nothing that could be run. */
  async mentions(holds: (settings: ProjectSettings) => boolean): Promise<boolean> {
    if (holds(await this.read(this.text))) return true;
    return this.trustedText !== null && holds(await this.read(this.trustedText));
  }

  /** The patterns of more files to copy. They run nothing, and other tools read them too, so they need no trust. */
  included(): Promise<string | null> {
    return readProjectText(join(this.top, '.worktreeinclude'));
  }

  refuseIfMissing(): void {
    if (this.text === null) throw new Refusal('no-project-file', `${plainLine(this.top)} has no ${PROJECT_FILE}.`);
  }

  /** Only for the user. A file with a mistake is refused, and one that has gone is forgotten. */
  async trust(shown?: string): Promise<{ file: string; text: string | null }> {
    if (this.trustedText === null) this.refuseIfMissing();
    if (shown !== undefined && shown !== this.shown)
      throw new Refusal('not-as-shown', `${PROJECT_FILE} has changed since it was shown. Look at it again.`);
    await this.read(this.text);
    const trust = { file: this.file, text: this.text };
    const trustFile = trustFileOf(this.home, this.file);
    await (this.text === null ? rm(trustFile, { force: true }) : writeJson(trustFile, trust));
    return trust;
  }

  private async read(text: string | null): Promise<ProjectSettings> {
    return text === null ? NO_SETTINGS : parseProject(text, plainLine(this.file));
  }
}
