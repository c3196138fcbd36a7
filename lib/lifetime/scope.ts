export type Release = () => void;

/** Owns resources, and releases them in reverse order, once. */
export class Scope {
  private releases: Release[] | null = [];

  get closed(): boolean {
    return this.releases === null;
  }

  /** On a closed scope this releases at once, so that a late resource cannot leak. */
  defer(release: Release): void {
    if (this.releases) this.releases.push(release);
    else release();
  }

  /** Runs every release even if one throws, then throws the first error. */
  close(): void {
    const releases = this.releases ?? [];
    this.releases = null;
    const errors: unknown[] = [];
    for (const release of releases.reverse()) {
      try {
        release();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
