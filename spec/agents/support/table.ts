import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it, onTestFailed } from 'vitest';
import type { RealCli } from '../../support/clis';
import { customise } from './customised-home';
import { IS_WHOLE_RUN } from './extent';
import { moveIn, OWN_SETTINGS, sha256 } from './lived-in-home';
import { catchUp, Recorder } from './recording';
import { type Scenario, statusesOf } from './scenario';
import { Subject } from './subject';

/** One agent plays every scenario in turn, so a status that comes late fails the next one. */
export function playTable(cli: RealCli, scenarios: Scenario[], { customised = false } = {}): void {
  let agent: Subject;
  let home: ReturnType<typeof moveIn>;
  let hashesBefore: string[];
  let recorder: Recorder;
  let failed: string | undefined;
  const hashes = () => home.files.map((file) => sha256(readFileSync(join(agent.box.home, file))));

  afterAll(async () => {
    if (process.env.NSQ_RECORD && IS_WHOLE_RUN && !failed && !customised) recorder.save(cli.name);
    await agent?.box.close();
  });

  it('starts idle, behind a proxy, in a home with hooks of its own', async () => {
    agent = await Subject.create(cli, OWN_SETTINGS[cli.kind]);
    const { box, model } = agent;
    home = moveIn(cli, box);
    if (customised) home.args.push(...customise(cli, box));
    hashesBefore = hashes();
    delete box.env.NO_PROXY;
    Object.assign(box.env, { HTTP_PROXY: model.url, http_proxy: model.url });
    const trace = join(box.root, 'trace');
    recorder = new Recorder(trace, box.root);
    await agent.launch('--env', `NSQ_TRACE=${trace}`, '--', ...home.args);
    await agent.has({ status: 'idle', heard: true, conversation: null });
  });

  for (const scenario of scenarios.filter(({ impossible }) => !impossible?.[cli.name])) {
    it(scenario.name, async ({ skip }) => {
      skip(failed !== undefined, `It goes on from "${failed}", which failed.`);
      onTestFailed(() => {
        failed = scenario.name;
        return agent.describeFailure();
      });
      const expected = statusesOf(scenario, cli.name);
      await scenario.play(agent);
      await agent.reaches(expected.at(-1));
      expect(agent.takeStatuses()).toEqual(expected);
      await catchUp();
      recorder.cut(scenario.unrecorded ? null : scenario.name);
    });
  }

  it("has left the user's settings as they were, let their hooks run, and sent nothing of nsq's to the proxy", () => {
    expect(hashes()).toEqual(hashesBefore);
    const notes = agent.box.read(join(agent.box.home, 'own-hooks.log')).trim().split('\n');
    expect([...new Set(notes)].sort()).toEqual(home.notes);
    expect(agent.model.proxied.filter((target) => target.includes('/hooks/'))).toEqual([]);
  });
}
