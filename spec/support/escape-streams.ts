import fc from 'fast-check';

const number = (max: number) => fc.integer({ min: 0, max });
const joined = (...parts: (fc.Arbitrary<string | number> | string)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const anyOf = (text: string) => fc.constantFrom(...text.split(' '));

const ascii = fc.stringMatching(/^[ -~]{1,60}$/, { size: 'medium' });
const simpleText = anyOf('é ж 日本語 한글 ─│┌ テスト，');
const disputedText = anyOf('🚀 ✅ 🫠 ❤️ ⚠️ 👨‍👩‍👧 👍🏽 🇯🇵 1️⃣ e\u0301 \u0301 a\u0308\u0323 ● ⏺ 𝒜 ｱ \u00ad');
const rgb = joined(number(255), ';', number(255), ';', number(255));
const plainStyle = fc.oneof(
  anyOf('0 1 2 3 4 7 9 22 23 24 27 29 39 49 31 32 44 47 93 105'),
  joined(anyOf('38;5; 48;5;'), fc.integer({ min: 16, max: 255 })),
  joined(anyOf('38;2; 48;2;'), rgb),
);
const rareStyle = fc.oneof(anyOf('5 8 21 25 28 53 55 59 4:3 4:5 4:0 38;5;3 58;5;200'), joined('58;2;', rgb));
const position = joined('\x1b[', number(14), ';', number(44), 'H');

/** What every terminal does alike. */
const common = [
  { weight: 6, arbitrary: ascii },
  { weight: 3, arbitrary: fc.constant('\r\n') },
  { weight: 2, arbitrary: simpleText },
  { weight: 4, arbitrary: joined('\x1b[', plainStyle, 'm') },
  { weight: 2, arbitrary: position },
  { weight: 3, arbitrary: joined('\x1b[', number(5), anyOf('A B C D G L M P S T X @')) },
  { weight: 1, arbitrary: joined('\x1b[', number(2), anyOf('J K')) },
  { weight: 1, arbitrary: joined('\x1b[', number(6), ';', number(14), 'r') },
  { weight: 1, arbitrary: anyOf('\x1bM \x1bD \x1bE \t \b \r \n') },
];

const rare = [
  { weight: 3, arbitrary: disputedText },
  { weight: 2, arbitrary: joined('\x1b[', rareStyle, 'm') },
  { weight: 1, arbitrary: joined('\x1b[', number(50), anyOf('E F I Z d S L')) },
  // With wrapping on, and a character of its own: otherwise marks could pile up beyond what a pane keeps in a cell.
  { weight: 1, arbitrary: joined('\x1b[?7h', anyOf('x 日 🚀 e\u0301 👍🏽'), '\x1b[', number(50), 'b') },
  { weight: 1, arbitrary: joined('\x1b[', anyOf('?1049 ?47 ?7 ?6 ?25 4 20 ?45'), anyOf('h l')) },
  {
    weight: 1,
    arbitrary: anyOf('\x1b7 \x1b8 \x1b(0 \x1b(B \x0e \x0f \x1b)0 \x1b#8 \x1b[!p \x1b[3J \x1b[1"q \x7f \x00 \u0085'),
  },
  { weight: 1, arbitrary: joined('\x1b]8;;https://example.test/', number(3), '\x1b\\', ascii, '\x1b]8;;\x1b\\') },
  {
    weight: 1,
    arbitrary: anyOf(
      '\x1b]2;title\x07 \x1bP$qm\x1b\\ \x1b_x\x1b\\ \x1b[ \x1b \x1b[1; \x1b[1\n;2H \x1b[38;5m \x1b[;1;m \x1b[38;2;1m',
    ),
  },
];

/** Lists of pieces of output. A test draws a frame after each list. */
export function escapeStreams(kind: 'common' | 'all') {
  const piece = fc.oneof(...common, ...(kind === 'all' ? rare : []));
  const burst = fc.array(piece, { minLength: 1, maxLength: 25, size: 'max' }).map((pieces) => pieces.join(''));
  return fc.array(burst, { minLength: 1, maxLength: 12, size: 'max' });
}

const repeated = (unit: fc.Arbitrary<string>, ...counts: number[]) =>
  fc.tuple(unit, fc.constantFrom(...counts)).map(([text, count]) => text.repeat(count));
const hugeCount = anyOf('255 65535 2147483647 99999999999999999999');
const longText = repeated(anyOf('a ; é 1;?; 544e; :'), 600, 2000, 7000);
const pile = joined(anyOf('a 日 👨'), repeated(anyOf('\u0301 \u200d👩 \ufe0f \u{e0100} \x1b[m\u0301'), 1, 15, 300));
const anyFinal = fc.integer({ min: 0x40, max: 0x7e }).map((code) => String.fromCharCode(code));

/** A few pieces of output, each of which asks a terminal for as much as it can. */
export function costlyOutput() {
  const piece = fc.oneof(
    pile,
    joined(fc.oneof(pile, anyOf('a 日')), '\x1b[', hugeCount, 'b'),
    joined('\x1b[', hugeCount, anyOf('@ I L M P S T X Z ^')),
    joined('\x1b[', fc.constantFrom('', '?', '>', '<', '='), hugeCount, fc.constantFrom('', ' ', "'", '$'), anyFinal),
    joined(
      anyOf('\x1b]0; \x1b]4; \x1b]8;; \x1b]52;c; \x1b]104; \x1b]7501; \x1bP+q \x1bP$q \x1b_G'),
      longText,
      '\x1b\\',
    ),
    joined('\x1b]8;;', repeated(anyOf('a é'), 300, 2000), '\x1b\\', repeated(anyOf('a\t a\r\n a\x1b[C'), 500)),
    anyOf('\x1bc \x1b#8 \x1b[2J \x1b[3J \x1b[?1049h \x1b[?1049l \x1b[4h \x1b[?7l \x1b[4:3m \x1b[41m \x1b(0 \x1bM'),
    anyOf('\x1b[22t \x1b[23t \x1b[>1u \x1b[c \x1b[6n \x07 \x1b[?2026h \x1b[?2026l \r\n'),
  );
  return fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(''));
}
