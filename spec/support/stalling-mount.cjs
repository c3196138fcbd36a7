// Loaded into a host, this makes the folder STALLING act as a network mount that has stalled, from when the file
// STALLING.stalled exists. A synchronous call there blocks for ever, and any other holds a file thread for ever.
const fs = require('node:fs');

const { STALLING } = process.env;
const { existsSync } = fs;
const { open } = fs.promises;
const stalls = (path) => `${path}/`.startsWith(`${STALLING}/`) && existsSync(`${STALLING}.stalled`);

function replace(owner, name, stall) {
  const real = owner[name];
  owner[name] = Object.assign((...args) => (stalls(args[0]) ? stall() : real(...args)), real);
}

if (process.argv[1].endsWith('start-host.js')) {
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  for (const name of Object.keys(fs)) if (/Sync$|^watch$/.test(name)) replace(fs, name, block);
  for (const [name, call] of Object.entries(fs.promises)) {
    // Nobody writes to that FIFO.
    if (typeof call === 'function') replace(fs.promises, name, () => open(`${STALLING}.stalled`));
  }
}
