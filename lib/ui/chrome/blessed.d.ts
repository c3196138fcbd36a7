// The two widgets that nsq uses, by their own files: blessed's index loads all forty.
declare module 'blessed/lib/widgets/screen.js' {
  export default class Screen {
    /** Enters a new screen in a global list, and sets signal handlers that exit the process. */
    static bind: () => void;
    constructor(options: { program: object });
    /** Each cell's attributes and text, by row and column. */
    lines: [attributes: number, text: string][][];
    dattr: number;
    /** A box notes its border's rows here. `render` sets it, but would also write to the terminal. */
    _borderStops: object;
  }
}

declare module 'blessed/lib/widgets/box.js' {
  import type Screen from 'blessed/lib/widgets/screen.js';

  export default class Box {
    constructor(options: {
      screen: Screen;
      parent: Screen;
      left: number;
      top: number;
      width: number;
      height: number;
      border?: 'line';
      padding?: { left: number; right: number };
      style?: { border: object };
    });
    /** The room that border and padding take: on the left, on top, and across. */
    readonly ileft: number;
    readonly itop: number;
    readonly iwidth: number;
    readonly iheight: number;
    sattr(style: object): number;
    render(): void;
  }
}
