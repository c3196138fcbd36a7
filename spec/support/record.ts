// Makes spec/recordings/ anew: real programs in a pane, the agent CLIs against the scripted model.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as delay } from 'node:timers/promises';
import { Pane } from '../../lib/panes/pane';
import { parseKey } from '../../lib/protocol/keys';
import { findExecutable } from '../../lib/system/executables';
import { CLIS, putFile, scratchHome } from './clis';
import { ModelServer } from './model/server';

const SIZE = { cols: 80, rows: 22 };
const KEY_GAP_MS = 60;
const PATIENCE_MS = 60_000;
const ANSWER = `The cart total is wrong because **discounts** are applied after tax.

1. \`total()\` in \`cart.js\` sums the prices and adds the tax.
2. The discount is then taken off that sum, so the tax is too high.
3. Rounding happens twice, which loses a cent on some orders.

\`\`\`js
export function total(items, discount) {
  const net = items.reduce((sum, item) => sum + item.price, 0) - discount;
  return Math.round(net * (1 + TAX_RATE));
}
\`\`\`

Prices in other scripts stay as they are: 合計 ¥1,200, итого 90 ₽. All checks pass ✅

`;
const SOURCE = Array.from(
  { length: 120 },
  (_, line) => `export const price${line} = (net) => net * ${line} + "税込 é"; // line ${line}`,
).join('\n');

// A replacement of the same length, so that no column moves.
const masked = (text: string, secret: string, mask: string) =>
  text.replaceAll(secret, mask.padEnd(secret.length, '_').slice(0, secret.length));

async function record(name: string, command: string[], cli: (typeof CLIS)['claude'] | null, act) {
  const root = realpathSync(mkdtempSync('/tmp/nsq-'));
  const [home, project] = [root, join(root, 'shop')];
  mkdirSync(project);
  putFile(join(project, 'cart.js'), SOURCE);
  const model = await ModelServer.start();
  const env = scratchHome(cli ? [cli] : [], { home, projects: [project], modelUrl: model.url });
  const pane = new Pane(SIZE, 1000);
  const [decoder, feed, began] = [new StringDecoder(), pane.feed.bind(pane), performance.now()];
  const reads: [number, 'o', string][] = [];
  pane.feed = (bytes) => {
    reads.push([Math.round(performance.now() - began) / 1000, 'o', decoder.write(Buffer.from(bytes))]);
    feed(bytes);
  };
  const pid = await pane.spawn({
    file: await findExecutable(command[0], env.PATH, project),
    args: command.slice(1),
    cwd: project,
    env,
  });
  const until = async (pattern: RegExp) => {
    for (const end = Date.now() + PATIENCE_MS; !pattern.test(pane.text()); await delay(50)) {
      if (Date.now() > end) throw new Error(`${name} never showed ${pattern}:\n${pane.text()}`);
    }
  };
  const press = async (...keys: string[]) => {
    for (const key of keys) await delay(KEY_GAP_MS).then(() => pane.press(parseKey(key)));
  };
  try {
    await act({ until, press, model });
    const cast = [{ version: 2, width: SIZE.cols, height: SIZE.rows }, ...reads]
      .map((line) => JSON.stringify(line))
      .join('\n');
    const scrubbed = masked(
      masked(masked(cast, root, '/home/ada/projects'), root.slice(-10), 'projects'),
      hostname(),
      'laptop',
    );
    writeFileSync(
      `spec/recordings/${name}.cast`,
      `${name === 'top' ? masked(scrubbed, userInfo().username, 'ada ') : scrubbed}\n`,
    );
    console.log(`${name}: ${reads.length} reads in ${reads.at(-1)[0]} s`);
  } finally {
    process.kill(-pid, 'SIGKILL');
    pane.dispose();
    await model.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  }
}

const turn =
  (ready: RegExp, asks: RegExp) =>
  async ({ until, press, model }) => {
    const prompt = model.script(
      'why is the total wrong',
      { run: 'touch checked' },
      { say: `${ANSWER.repeat(2)}That is all.`, pauseMs: 40 },
    );
    await until(ready);
    await delay(1000);
    await press(...prompt);
    await delay(500);
    await press('Enter');
    await until(asks);
    await delay(1000);
    await press('Enter');
    await until(/That is all/);
    await delay(1000);
  };

const takes = {
  claude: () => record('claude', ['claude'], CLIS.claude, turn(/❯/, /Do you want/)),
  codex: () => record('codex', ['codex'], CLIS.codex, turn(/›.*\n[^]*gpt/i, /Would you like/)),
  opencode: () => record('opencode', ['opencode'], CLIS.opencode1, turn(/Ask anything/, /Allow once/)),
  vim: () =>
    record(
      'vim',
      ['vim', '-u', 'DEFAULTS', '-i', 'NONE', '-n', '-c', 'set number cursorline', 'cart.js'],
      null,
      async ({ until, press }) => {
        await until(/price1 /);
        await press(
          'C-d',
          'C-e',
          'C-e',
          'C-y',
          ...'5dd',
          ...'Otyped 日本語',
          'Escape',
          ...':vsplit',
          'Enter',
          'C-f',
          ...'/price9',
          'Enter',
          'V',
          'j',
          'j',
        );
        await until(/VISUAL/);
      },
    ),
  less: () =>
    record('less', ['less', 'cart.js'], null, async ({ until, press }) => {
      await until(/price1 /);
      await press(...'jjjdkk', 'Space', 'b', ...'/net', 'Enter', 'n', 'G');
      await until(/END/);
    }),
  // Of itself alone, so that it shows nothing of the machine's other work.
  top: () =>
    record('top', ['sh', '-c', 'exec top -d 0.3 -p $$'], null, async ({ until, press }) => {
      await until(/COMMAND/);
      await press('z', 't', 'm', 'x', 'b');
      await delay(1000);
    }),
};

async function main(names: string[]) {
  for (const name of names.length > 0 ? names : Object.keys(takes)) await takes[name]();
}

void main(process.argv.slice(2));
