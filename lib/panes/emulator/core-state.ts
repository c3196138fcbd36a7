// All that xterm knows of a screen, as data: both buffers, the pen, and every mode.
import { WORDS } from '../cells';
import type { Attributes, Core, ExtendedAttributes, ScreenBuffer } from './internals';

type Fields = Record<string, unknown>;
type SavedExtended = [bits: number, linkId: number];
type SavedAttributes = [foreground: number, background: number, SavedExtended];

interface SavedBuffer {
  fields: Fields;
  savedPen: SavedAttributes;
  lines: {
    cells: Uint32Array;
    wrapped: boolean;
    clusters: Record<number, string>;
    extended: [number, SavedExtended][];
  }[];
}

export interface CoreState {
  normal: SavedBuffer;
  /** Null unless it is the one shown. */
  alternate: SavedBuffer | null;
  pen: SavedAttributes;
  /** By the names of `plainFields`. */
  fields: Record<string, Fields>;
}

const BUFFER_FIELDS = [
  ...['x', 'y', 'scrollTop', 'scrollBottom', 'tabs', 'savedX', 'savedY'],
  ...['savedCharset', 'savedCharsets', 'savedGlevel', 'savedOriginMode', 'savedWraparoundMode'],
];

/** The objects that keep state as plain data, each with the names of those fields. */
function plainFields(core: Core): Record<string, [owner: object, names: string[]]> {
  const { _inputHandler: handler } = core;
  return {
    modes: [core.coreService, ['isCursorHidden', 'modes', 'decPrivateModes', 'kittyKeyboard']],
    mouse: [core.mouseStateService, ['activeProtocol', 'activeEncoding']],
    charsets: [core._charsetService, ['charset', 'glevel', '_charsets']],
    options: [core.optionsService.rawOptions, ['convertEol']],
    titles: [handler, ['_windowTitle', '_windowTitleStack']],
    parser: [handler._parser, ['precedingJoinState']],
    decoder: [handler._utf8Decoder, ['interim']],
  };
}

const pick = (owner: object, names: string[]): Fields =>
  Object.fromEntries(names.map((name) => [name, (owner as Fields)[name]]));
const saveExtended = ({ _ext, _urlId }: ExtendedAttributes): SavedExtended => [_ext, _urlId];
const saveAttributes = ({ fg, bg, extended }: Attributes): SavedAttributes => [fg, bg, saveExtended(extended)];

function extendedFrom(core: Core, [_ext, _urlId]: SavedExtended): ExtendedAttributes {
  return Object.assign(core._inputHandler._curAttrData.extended.clone(), { _ext, _urlId });
}

function restoreAttributes(core: Core, attributes: Attributes, [fg, bg, extended]: SavedAttributes): void {
  Object.assign(attributes, { fg, bg, extended: extendedFrom(core, extended) });
}

function saveBuffer(buffer: ScreenBuffer): SavedBuffer {
  const lines = Array.from({ length: buffer.lines.length }, (_, row) => buffer.lines.get(row));
  return {
    fields: pick(buffer, BUFFER_FIELDS),
    savedPen: saveAttributes(buffer.savedCurAttrData),
    lines: lines.map((line) => ({
      cells: line._data,
      wrapped: line._isWrapped,
      clusters: line._combined,
      extended: Object.entries(line._extendedAttrs).map(([column, each]) => [Number(column), saveExtended(each)]),
    })),
  };
}

function restoreBuffer(core: Core, buffer: ScreenBuffer, saved: SavedBuffer): void {
  Object.assign(buffer, saved.fields);
  restoreAttributes(core, buffer.savedCurAttrData, saved.savedPen);
  for (const [row, { cells, wrapped, clusters, extended }] of saved.lines.entries()) {
    const line = buffer.getBlankLine(undefined, wrapped);
    // A line can be longer than the screen is wide.
    line._data = cells.slice();
    line.length = cells.length / WORDS;
    line._combined = clusters;
    for (const [column, each] of extended) line._extendedAttrs[column] = extendedFrom(core, each);
    buffer.lines.set(row, line);
  }
}

/** It shares its arrays with the screen, so serialize it before the next output. */
export function saveCore(core: Core): CoreState {
  const { normal, alt } = core._bufferService.buffers;
  const fields = Object.entries(plainFields(core)).map(([key, [owner, names]]) => [key, pick(owner, names)] as const);
  return {
    normal: saveBuffer(normal),
    alternate: core._inputHandler._activeBuffer === alt ? saveBuffer(alt) : null,
    pen: saveAttributes(core._inputHandler._curAttrData),
    fields: Object.fromEntries(fields),
  };
}

/** For a new screen of the same size. */
export function restoreCore(core: Core, saved: CoreState): void {
  const { buffers } = core._bufferService;
  restoreBuffer(core, buffers.normal, saved.normal);
  if (saved.alternate) {
    buffers.activateAltBuffer();
    restoreBuffer(core, buffers.alt, saved.alternate);
  }
  restoreAttributes(core, core._inputHandler._curAttrData, saved.pen);
  for (const [key, [owner]] of Object.entries(plainFields(core))) Object.assign(owner, saved.fields[key]);
}
