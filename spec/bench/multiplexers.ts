import { join } from 'node:path';

const NSQ_FOLDER = join(import.meta.dirname, '../..');
export const NSQ = join(NSQ_FOLDER, 'bin/nsq.js');
const PANES_A_TAB = 4;

/** What a multiplexer gets from one run. */
export interface Stage {
  folder: string;
  env: Record<string, string>;
  write(name: string, text: string): string;
  exec(...command: string[]): Promise<string>;
}

/** Each has its own defaults, but for the length of history, and puts four panes in a tab with the first focused. */
export interface Multiplexer {
  name: string;
  /** The command that starts it on a terminal, with at least the first pane. */
  prepare(stage: Stage, panes: string[], history: number): string[];
  addRest?(stage: Stage, panes: string[]): Promise<void>;
  attach(stage: Stage): string[];
  detachKeys: string[];
  stop(stage: Stage): Promise<unknown>;
  owns(commandLine: string): boolean;
}

export function nsq(node: string): Multiplexer {
  return {
    name: 'nsq',
    prepare({ folder, env, write }, [first], history) {
      Object.assign(env, { NSQ_HOME: join(folder, 'nsq'), SHELL: first });
      write('nsq/config.toml', `scrollback = ${history}\n`);
      return [node, NSQ];
    },
    async addRest({ exec }, panes) {
      for (const pane of panes.slice(1)) await exec(node, NSQ, 'run', '--', pane);
    },
    attach: () => [node, NSQ],
    detachKeys: ['\x1d', 'q'],
    stop: ({ exec }) => exec(node, NSQ, 'down', '--force'),
    owns: (commandLine) =>
      (commandLine.startsWith(node) && commandLine.includes(NSQ_FOLDER)) || /\0nsq-(keeper|waiter)\0/.test(commandLine),
  };
}

export function tmux(program: string): Multiplexer {
  const command = ({ folder }: Stage, ...args: string[]) => [program, '-S', join(folder, 'tmux.sock'), ...args];
  return {
    name: 'tmux',
    prepare: (stage, [first], history) =>
      command(stage, '-f', stage.write('tmux.conf', `set -g history-limit ${history}\n`), 'new-session', first),
    async addRest(stage, panes) {
      for (let index = 1; index < panes.length; index++) {
        const window = `:${Math.floor(index / PANES_A_TAB)}`;
        const add = index % PANES_A_TAB ? 'split-window' : 'new-window';
        await stage.exec(
          ...command(stage, add, '-d', '-t', window, panes[index], ';', 'select-layout', '-t', window, 'tiled'),
        );
      }
    },
    attach: (stage) => command(stage, 'attach'),
    detachKeys: ['\x02', 'd'],
    stop: (stage) => stage.exec(...command(stage, 'kill-server')),
    owns: (commandLine) => commandLine.startsWith(program) || commandLine.startsWith('tmux'),
  };
}

function zellijLayout(panes: string[]): string {
  const groups = (items: string[], size: number) =>
    Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
  const leaves = panes.map((pane, index) => `pane command="${pane}" focus=${index === 0}\n`);
  const rows = groups(leaves, 2).map((row) => `pane split_direction="vertical" {\n${row.join('')}}\n`);
  const tabs = groups(rows, 2).map((tab, index) => `tab focus=${index === 0} {\n${tab.join('')}}\n`);
  const bar = (plugin: string) => `pane size=1 borderless=true {\nplugin location="zellij:${plugin}"\n}\n`;
  return `layout {\ndefault_tab_template {\n${bar('tab-bar')}children\n${bar('status-bar')}}\n${tabs.join('')}}\n`;
}

export function zellij(program: string): Multiplexer {
  return {
    name: 'zellij',
    prepare({ folder, env, write }, panes, history) {
      const config = `scroll_buffer_size ${history}\nshow_startup_tips false\nshow_release_notes false\n`;
      Object.assign(env, { ZELLIJ_CONFIG_FILE: write('zellij.kdl', config), ZELLIJ_SOCKET_DIR: join(folder, 'z') });
      return [program, '--session', 'bench', '--new-session-with-layout', write('layout.kdl', zellijLayout(panes))];
    },
    attach: () => [program, 'attach', 'bench'],
    detachKeys: ['\x0f', 'd'],
    stop: ({ exec }) => exec(program, 'kill-session', 'bench'),
    owns: (commandLine) => commandLine.startsWith(program),
  };
}
