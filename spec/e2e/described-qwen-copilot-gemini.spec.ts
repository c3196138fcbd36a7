import { expect, it } from 'vitest';
import { BUILT_IN_CLIS, mayHaveBeenDescribed } from '../../lib/protocol/clis';
import { sandbox } from '../support/sandbox';

const description = (name: string) => `silence = 0.3
[agents.${name}]
command = "own"
prompt = ["--ask", "{prompt}"]
resume = ["--continue"]
dangerous = ["--yes"]
`;

it.each(BUILT_IN_CLIS.filter(mayHaveBeenDescribed))(
  'an agent from a description of %s, made before that had an adapter, still goes by it',
  async (kind) => {
    const box = sandbox();
    box.script('own', `[ -t 0 ] || exit; echo "$*" >> launches; echo ready; exec cat`);
    const launches = () => box.read('launches').split('\n').slice(0, -1);
    box.config(description('acme'));
    await box.run('acme', 'Task', '--name', 'old');
    await box.nsq('wait', 'old');
    await box.nsq('down');
    const state = JSON.parse(box.read(box.paths().state));
    state.agents[0].kind = kind;
    box.write(box.paths().state, JSON.stringify(state));
    box.config(description(kind));

    await box.nsq('up');
    await box.until('old', { cli: kind, status: 'idle', notice: expect.stringMatching(/output and silence/) });
    await box.nsq('set', 'old', '--dangerous', 'on');
    await box.nsq('restart', 'old');
    await expect.poll(launches).toEqual(['--ask Task', '--continue', '--yes --continue']);

    await box.run(kind, 'Task', '--name', 'new');
    await expect.poll(launches).toHaveLength(4);
    expect(launches()[3]).not.toContain('--ask');
  },
);
