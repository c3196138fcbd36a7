import { join } from 'node:path';
import { CLIS, scratchHome } from '../../spec/support/clis';
import { ModelServer } from '../../spec/support/model/server';
import type { Step } from '../../spec/support/model/steps';
import { makeRepository } from '../../spec/support/repository';
import { Sandbox } from '../../spec/support/sandbox';

const OFF_SCRIPT = 'This is a scripted demo: the CLI is real, but no model is behind it.';

const SHOP = {
  'package.json': '{ "name": "shop", "type": "module" }\n',
  'cart.js': 'export const total = (prices, discount) => prices.reduce((a, b) => a + b, 0) * 1.2 - discount;\n',
  'cart.test.js': `import assert from 'node:assert';
import { test } from 'node:test';
import { total } from './cart.js';

test('tax is due on the discounted price', () => assert.equal(total([60, 50], 10), 120));
`,
};

const FIXED_CART = `const TAX = 1.2;

export function total(prices, discount) {
  const net = prices.reduce((sum, price) => sum + price, 0);
  return (net - discount) * TAX;
}
`;

const GUIDE = `# Shop

\`total(prices, discount)\` gives what the customer pays.
The discount comes off before tax.
`;

const REVIEW = `Reviewing the checkout, in a scripted reply.

1. **Money is a float.** 0.1 + 0.2 is not 0.3, so keep prices in cents.
2. **A discount can exceed the cart,** and the total then goes below zero.
3. **The tax rate is fixed,** though it depends on where the order goes.
4. **An empty cart** is charged nothing, but still takes a discount.
5. **Nothing is rounded,** so a receipt can show a fraction of a cent.

None of these is covered by a test yet. The first two can lose money, so I would start with them. `;

const spoken = (say: string, pauseMs = 40): Step => ({ say, pauseMs });
const QUESTION: Step = { ask: 'Which should I fix first?', options: ['Keep prices in cents', 'Cap the discount'] };

/** A scratch repository with the three real CLIs at work on it, against the scripted model. The caller closes `box`. */
export async function setStage(box: Sandbox): Promise<string> {
  const model = await ModelServer.start(OFF_SCRIPT);
  box.defer(() => model.close());
  // Under the scratch home, so that the CLIs show it as ~/shop.
  const shop = makeRepository(box, SHOP, join(box.home, 'shop'));
  const clis = [CLIS.claude, CLIS.codex, CLIS.opencode2];
  const env = scratchHome(clis, { home: box.home, projects: [shop], modelUrl: model.url });
  Object.assign(box.env, env, { PATH: `${box.bin}:${env.PATH}`, NSQ_SESSION: 'scripted-demo' });
  box.write(join(box.home, '.profile'), `PATH='${box.env.PATH}'\n`);

  const fix = model.script(
    'Fix the cart total, and test it',
    {
      all: [
        { say: 'The discount comes off after tax. I will take it off first.' },
        { write: join(shop, 'cart.js'), content: FIXED_CART },
      ],
    },
    { all: [{ say: 'Now the tests.' }, { run: 'node --test' }] },
    spoken('The total is right now, and the test passes. To review it: Ctrl+] then g. There, c comments and s sends.'),
  );
  // Whatever the comment says, the answer to it goes too far, so that there is something to undo.
  model.script(
    'I reviewed your changes.',
    {
      write: join(shop, 'cart.js'),
      content: FIXED_CART.replace('(net - discount) * TAX', 'Math.max(0, net - discount)'),
    },
    spoken('The total cannot go below zero now, but I dropped the tax. To undo that: Ctrl+] then g, then u.'),
  );
  const document = model.script(
    'Document how totals work',
    { write: 'README.md', content: GUIDE },
    spoken('I added README.md, which says that the discount comes off before tax.'),
  );
  const review = model.script(
    'Review the checkout',
    { all: [{ say: REVIEW, pauseMs: 250 }, QUESTION] },
    spoken('Good choice.'),
  );

  model.titles.set(fix, 'Fix the cart total').set(document, 'Document totals').set(review, 'Review the checkout');

  const run = (...args: string[]) => box.nsq('run', '--cwd', shop, ...args);
  await run('claude', fix, '--name', 'cart', '--', '--permission-mode', 'acceptEdits');
  await run('codex', document, '--name', 'docs', '--', '--sandbox', 'workspace-write');
  await run('opencode', review, '--name', 'review');
  return shop;
}
