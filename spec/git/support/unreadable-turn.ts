// Prints what checkpoints make of a turn that opens up some files. A process of its own, since root can read everything.
import { mkdtempSync } from 'node:fs';
import { Checkpointed } from './checkpointed';

const NOBODY = 65_534;

if (process.getuid() === 0) process.setuid(NOBODY);
const project = new Checkpointed(undefined, mkdtempSync('/tmp/nsq-spec-'));
try {
  project.sh(project.home, 'mkdir shut; echo rows > shut/db; echo key > secret; chmod 000 shut secret');
  console.log((await project.changed(await project.turn('chmod 700 shut secret; rm a.txt'))).join());
} finally {
  project.sh(project.root, 'chmod -R u+rwx . && rm -rf "$PWD"');
}
