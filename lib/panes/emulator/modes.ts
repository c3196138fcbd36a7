import type { Terminal } from '@xterm/headless';
import { type Core, coreOf, type MouseEncoding, type MouseTracking } from './internals';

const MODIFY_OTHER_KEYS = 4;
const STEADY_SHAPES = { block: 2, underline: 4, bar: 6 };

/** What the program has asked of its terminal. */
export class Modes {
  modifyOtherKeys = 0;
  private readonly core: Core;

  constructor(terminal: Terminal, reply: (data: string) => void) {
    this.core = coreOf(terminal);
    const { parser } = terminal;
    parser.registerCsiHandler({ prefix: '>', final: 'm' }, ([resource, level]) => {
      if (!resource || resource === MODIFY_OTHER_KEYS) this.modifyOtherKeys = typeof level === 'number' ? level : 0;
      return true;
    });
    parser.registerCsiHandler({ prefix: '?', final: 'm' }, ([resource]) => {
      if (resource === MODIFY_OTHER_KEYS) reply(`\x1b[>4;${this.modifyOtherKeys}m`);
      return true;
    });
    parser.registerEscHandler({ final: 'c' }, () => {
      this.modifyOtherKeys = 0;
      // xterm's own reset forgets these two.
      this.core.coreService.isCursorHidden = false;
      this.core.optionsService.rawOptions.convertEol = false;
      return false;
    });
  }

  get kittyFlags(): number {
    return this.core.coreService.kittyKeyboard.flags;
  }

  get applicationCursor(): boolean {
    return this.core.coreService.decPrivateModes.applicationCursorKeys;
  }

  get bracketedPaste(): boolean {
    return this.core.coreService.decPrivateModes.bracketedPasteMode;
  }

  get focusEvents(): boolean {
    return this.core.coreService.decPrivateModes.sendFocus;
  }

  get colourSchemeEvents(): boolean {
    return this.core.coreService.decPrivateModes.colorSchemeUpdates;
  }

  get synchronized(): boolean {
    return this.core.coreService.decPrivateModes.synchronizedOutput;
  }

  get alternateScreen(): boolean {
    return this.core._inputHandler._activeBuffer !== this.core._bufferService.buffers.normal;
  }

  get mouseTracking(): MouseTracking {
    return this.core.mouseStateService.activeProtocol;
  }

  get mouseEncoding(): MouseEncoding {
    return this.core.mouseStateService.activeEncoding;
  }

  get cursorVisible(): boolean {
    return !this.core.coreService.isCursorHidden;
  }

  /** As in DECSCUSR: 0 is the user's own. */
  get cursorShape(): number {
    const { cursorStyle, cursorBlink } = this.core.coreService.decPrivateModes;
    return cursorStyle ? STEADY_SHAPES[cursorStyle] - (cursorBlink ? 1 : 0) : 0;
  }

  endSynchronized(): void {
    this.core.coreService.decPrivateModes.synchronizedOutput = false;
  }
}
