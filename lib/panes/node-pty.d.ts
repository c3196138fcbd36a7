declare module 'node-pty/lib/utils.js' {
  interface NativePty {
    fork(
      file: string,
      args: string[],
      env: string[],
      cwd: string,
      cols: number,
      rows: number,
      uid: number,
      gid: number,
      utf8: boolean,
      helperPath: string,
      onExit: (code: number, signal: number) => void,
    ): { fd: number; pid: number; pty: string };
    open(cols: number, rows: number): { master: number; slave: number; pty: string };
    resize(fd: number, cols: number, rows: number, pixelWidth: number, pixelHeight: number): void;
  }

  /** `dir` is relative to the module's own folder. */
  export function loadNativeModule(name: 'pty'): { dir: string; module: NativePty };
}
