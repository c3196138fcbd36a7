import { COLOUR, COLOUR_MODE, type Decoration } from '../cells';
import type { Core, ExtendedAttributes, Line } from './internals';

// Only links on the screen need one: scrollback keeps its own.
const MAX_LINKS = 4096;
// What terminals take.
const MAX_LINK_LENGTH = 2083;
const UNDERLINE_STYLE_SHIFT = 26;

/** The targets of OSC 8 links. It stands in for xterm's own table, which grows with each redraw of a link. */
export class Links {
  private readonly ids = new Map<string, number>();
  private readonly targets = new Map<number, string>();
  private lastId = 0;

  constructor(private readonly core: Core) {
    core._oscLinkService.registerLink = ({ uri }) => this.register(uri);
    core._oscLinkService.addLineToLink = () => {};
  }

  /** For a cell of xterm's that is `DECORATED`. */
  decoration(line: Line, column: number, background: number): Decoration {
    const { _ext: bits = 0, _urlId: id = 0 } = line._extendedAttrs[column] ?? {};
    // SGR 59 leaves every bit set.
    const coloured = (bits & COLOUR_MODE) !== 0 && (bits & COLOUR) !== COLOUR;
    return {
      background: background & COLOUR,
      underline: (bits >> UNDERLINE_STYLE_SHIFT) & 7,
      underlineColour: coloured ? bits & COLOUR : 0,
      link: this.targets.get(id) ?? null,
    };
  }

  /** The other way round. */
  attributes({ underline, underlineColour, link }: Decoration): ExtendedAttributes {
    const attributes = this.core._inputHandler._curAttrData.extended.clone();
    attributes._ext = (underline << UNDERLINE_STYLE_SHIFT) | underlineColour;
    attributes._urlId = link === null ? 0 : this.register(link);
    return attributes;
  }

  /** Each target with its id, the one unused for longest first. */
  save(): [string, number][] {
    return [...this.ids];
  }

  restore(saved: [string, number][]): void {
    for (const [target, id] of saved) {
      this.ids.set(target, id);
      this.targets.set(id, target);
      this.lastId = Math.max(this.lastId, id);
    }
  }

  private register(uri: string): number {
    if (uri.length > MAX_LINK_LENGTH) return 0;
    const target = uri.replace(/[^ -~]+/g, (text) =>
      Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'),
    );
    if (target.length > MAX_LINK_LENGTH) return 0;
    const id = this.ids.get(target) ?? ++this.lastId;
    // Entered anew, so that the first entry is the one unused for longest.
    this.ids.delete(target);
    this.ids.set(target, id);
    this.targets.set(id, target);
    if (this.ids.size > MAX_LINKS) {
      const [oldest, oldestId] = this.ids.entries().next().value!;
      this.ids.delete(oldest);
      this.targets.delete(oldestId);
    }
    return id;
  }
}
