// A bundle of its own, so that the commands that go round the parser do not read it.
export { default as yargs } from 'yargs';
