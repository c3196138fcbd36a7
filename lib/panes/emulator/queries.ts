import type { Terminal } from '@xterm/headless';
import { version } from '../../../package.json';
import { type Appearance, colourSpec, isLight, paletteRgb } from '../colours';
import { coreOf } from './internals';

const ST = '\x1b\\';
const COLOUR_SCHEME_MODE = 2031;
const GRAPHEME_MODE = 2027;
const CAPABILITIES = new Map([
  ['TN', 'xterm-256color'],
  ['Co', '256'],
  ['colors', '256'],
  ['RGB', '8/8/8'],
  ['Ms', '\x1b]52;%p1%s;%p2%s\x07'],
  ['Smulx', '\x1b[4:%p1%dm'],
]);

export function colourSchemeReport(appearance: Appearance): string {
  return `\x1b[?997;${isLight(appearance.background) ? 2 : 1}n`;
}

function capabilityReply(hexName: string): string {
  const value = CAPABILITIES.get(Buffer.from(hexName, 'hex').toString());
  if (value === undefined || !/^[\da-f]+$/i.test(hexName)) return `\x1bP0+r${ST}`;
  return `\x1bP1+r${hexName}=${Buffer.from(value).toString('hex')}${ST}`;
}

/** Answers what xterm leaves to its embedder, as the query is parsed, so that replies keep their order. */
export function answerQueries(terminal: Terminal, appearance: () => Appearance, reply: (data: string) => void): void {
  const { parser } = terminal;
  const answer = (data: string): true => {
    reply(data);
    return true;
  };

  // A VT220 with colour and OSC 52.
  parser.registerCsiHandler({ final: 'c' }, ([kind]) => !kind && answer('\x1b[?62;22;52c'));
  parser.registerCsiHandler({ prefix: '>', final: 'q' }, ([kind]) => !kind && answer(`\x1bP>|nsq ${version}${ST}`));
  parser.registerCsiHandler(
    { prefix: '?', final: 'n' },
    ([kind]) => kind === 996 && answer(colourSchemeReport(appearance())),
  );
  parser.registerCsiHandler({ prefix: '?', intermediates: '$', final: 'p' }, ([mode]) => {
    if (mode === GRAPHEME_MODE) return answer(`\x1b[?${mode};3$y`);
    const { colorSchemeUpdates } = coreOf(terminal).coreService.decPrivateModes;
    return mode === COLOUR_SCHEME_MODE && answer(`\x1b[?${mode};${colorSchemeUpdates ? 1 : 2}$y`);
  });
  parser.registerCsiHandler({ final: 't' }, ([kind]) => {
    const { width, height } = appearance().cellPixels;
    if (kind === 14) return answer(`\x1b[4;${terminal.rows * height};${terminal.cols * width}t`);
    return kind === 16 && answer(`\x1b[6;${height};${width}t`);
  });
  parser.registerDcsHandler({ intermediates: '+', final: 'q' }, (names) =>
    answer(names.split(';').map(capabilityReply).join('')),
  );

  parser.registerOscHandler(4, (text) => {
    for (const [, digits] of text.matchAll(/(?<=^|;)(\d{1,3});\?/g)) {
      const index = Number(digits);
      if (index < 256) reply(`\x1b]4;${index};${colourSpec(appearance().palette[index] ?? paletteRgb(index))}${ST}`);
    }
    return true;
  });
  // Text, background and cursor. Each further parameter is about the next of them.
  for (const first of [10, 11, 12]) {
    parser.registerOscHandler(first, (text) => {
      const { foreground, background } = appearance();
      text.split(';', 13 - first).forEach((spec, offset) => {
        const code = first + offset;
        if (spec === '?') reply(`\x1b]${code};${colourSpec(code === 11 ? background : foreground)}${ST}`);
      });
      return true;
    });
  }
}
