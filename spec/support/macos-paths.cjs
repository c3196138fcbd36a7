// Loaded into a Node on Linux, this makes nsq take the paths that it takes on macOS: ps and lsof in place of /proc,
// the relay for a terminal that attaches, Perl in place of setsid, journals on disk, and a kilobyte at a time on a PTY.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const tty = require('node:tty');

const TTY_BUFFER_BYTES = 1024;
const MISSING = /^\/proc\/|^\/dev\/shm|\/setsid$/;

for (const name of ['existsSync', 'readlinkSync', 'statfsSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(MISSING.test(path) ? '/not-on-macos' : path, ...rest);
}

// In a spec's own process the terminals are the user's, and stay as they are.
if (/(nsq|start-host)\.js$/.test(process.argv[1])) {
  const { writeSync } = fs;
  fs.writeSync = (fd, data, ...rest) =>
    Buffer.isBuffer(data) && rest.length === 0 && tty.isatty(fd)
      ? writeSync(fd, data.subarray(0, TTY_BUFFER_BYTES))
      : writeSync(fd, data, ...rest);

  const { ReadStream } = tty;
  tty.ReadStream = function (fd, options) {
    const onread = options?.onread && {
      ...options.onread,
      buffer: options.onread.buffer.subarray(0, TTY_BUFFER_BYTES),
    };
    return new ReadStream(fd, { ...options, onread });
  };
  tty.ReadStream.prototype = ReadStream.prototype;
}
syncBuiltinESMExports();
