import { EXIT } from '../../errors/refusal';
import { currentCaller } from '../caller';
import { tryCall } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { printJson } from '../output';
import { printTable } from '../table';

const COLOURS = { ok: '32', note: '33', fail: '31' };

export const doctor = defineCommand({
  name: 'doctor',
  summary: 'Check what nsq and each CLI need, and give the fix for what is wrong',
  flags: jsonFlag,
  examples: [['nsq doctor', 'Exits 1 if a check fails']],
  async run({ paths, flags }) {
    const { examine } = await import('../../doctor/main');
    const findings = await examine(
      paths,
      currentCaller(),
      async () => (await tryCall(paths, 'list', {}))?.result.length ?? null,
    );
    if (flags.json) printJson(findings);
    else {
      const rows = findings.flatMap(({ verdict, subject, found, fix }) => [
        [{ text: verdict, colour: COLOURS[verdict] }, subject, found],
        ...(fix ? [['', '', `Fix: ${fix}`]] : []),
      ]);
      printTable(['', 'CHECK', 'FOUND'], rows);
    }
    return findings.some(({ verdict }) => verdict === 'fail') ? EXIT.failed : EXIT.done;
  },
});
