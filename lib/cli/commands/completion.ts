import { EXIT, wrongUsage } from '../../errors/refusal';
import { type Command, defineCommand } from '../command';
import { write } from '../output';

// Each asks `nsq completion --words -- WORD...`, so that it stays right across upgrades. No candidate is ever evaluated.
const SCRIPTS: Record<string, string> = {
  bash: `_nsq() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "$word"
    COMPREPLY+=("\${word//\\\\,/,}")
  done < <(nsq completion --words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _nsq nsq
`,
  zsh: `#compdef nsq
_nsq() {
  local -a found
  found=(\${(f)"$(nsq completion --words -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _nsq ]]; then _nsq "$@"; else compdef _nsq nsq; fi
`,
  fish: `function __nsq_words
    set -l current (commandline -ct)
    set -l before (commandline -opc)
    set -e before[1]
    nsq completion --words -- $before "$current" 2>/dev/null
    or __fish_complete_path "$current"
end
complete -c nsq -f -a '(__nsq_words)'
`,
};

/** It is given the list of commands, since it is one of them. */
export const completionFor = (commands: () => readonly Command[]): Command =>
  defineCommand({
    name: 'completion',
    positionals: '[shell]',
    passesOn: true,
    choices: { shell: Object.keys(SCRIPTS) },
    summary: 'Print the completion script for bash, zsh or fish',
    flags: { words: { type: 'boolean', hidden: true } },
    examples: [
      ['eval "$(nsq completion bash)"', 'In ~/.bashrc'],
      ['eval "$(nsq completion zsh)"', 'In ~/.zshrc, after compinit'],
      ['nsq completion fish | source', 'In config.fish'],
    ],
    async run({ paths, words: [shell = process.env.SHELL?.split('/').at(-1) ?? 'bash'], rest, flags }) {
      if (flags.words) {
        const candidates = await (await import('../candidates')).candidatesFor(commands(), rest, paths);
        write(candidates.map((candidate) => `${candidate}\n`).join(''));
        return candidates.length > 0 ? EXIT.done : EXIT.failed;
      }
      const script = Object.hasOwn(SCRIPTS, shell) && SCRIPTS[shell];
      if (!script) throw wrongUsage('Name the shell: `nsq completion bash`, `zsh` or `fish`.');
      write(script);
      return EXIT.done;
    },
  });
