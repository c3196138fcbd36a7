// Speaks Claude Code's side of hooks and reports, for the specs of everything around the adapter. It starts in a tenth
// of the time, and needs no install. The adapter itself is held to the real program in spec/agents/real.
// Prompts: SAY text | RUN command (asks first) | SH command (does not) | WRITE file [HOLD file] | ASK | HOLD file | FAIL
//   SPEND tokens [HOLD file] | LIMIT [seconds to the reset]
// While there is a file named `limited` in its home, every prompt ends on a rate limit.
// While there is a file named `deaf` in its home, it takes no keys.
// STAND_IN_MEANINGS is JSON that maps the start of any other prompt to one of those.
import { execSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const args = process.argv.slice(2);
if (args.includes('--version')) {
  console.log('2.1.358 (Claude Code)');
  process.exit();
}

// As in Claude Code, the first word that is no flag and no flag's value is the prompt, wherever it stands.
const TAKES_ONE_VALUE =
  /^(-r|-n|--(resume|name|model|agents?|effort|settings|session-id|plugin-dir|permission-mode|(append-)?system-prompt))$/;
const TAKES_MANY_VALUES = /^--(add-dir|mcp-config|tools|(dis)?allowed(Tools|-tools))$/;

function promptAmong(words) {
  let valuesLeft = 0;
  for (const [index, word] of words.entries()) {
    if (word === '--') return words[index + 1];
    if (TAKES_MANY_VALUES.test(word)) valuesLeft = Infinity;
    else if (word.startsWith('-')) valuesLeft = TAKES_ONE_VALUE.test(word) ? 1 : 0;
    else if (valuesLeft === 0) return word;
    else valuesLeft--;
  }
}

const firstPrompt = promptAmong(args);
const folder = join(process.env.CLAUDE_CONFIG_DIR ?? join(process.env.HOME, '.claude'), 'projects', 'all');
const resumed = args.find((arg) => arg.startsWith('--resume='))?.slice('--resume='.length);
const session = resumed ?? randomUUID();
const transcript = join(folder, `${session}.jsonl`);
mkdirSync(folder, { recursive: true });
const launch = { pid: process.pid, args, cwd: process.cwd(), env: process.env };
appendFileSync(join(process.env.HOME, 'launches.jsonl'), `${JSON.stringify(launch)}\n`);
if (args.includes('-p') && !args.includes('--plugin-dir')) process.exit();
if (resumed && !existsSync(transcript)) {
  console.log(`No conversation found with session ID: ${resumed}`);
  process.exit(1);
}
// As a CLI that is slow to leave, or an MCP server.
if (process.env.STUBBORN) {
  for (const event of ['SIGHUP', 'SIGTERM', 'uncaughtException']) process.on(event, () => {});
  setInterval(() => {}, 1000);
}

const { hooks } = JSON.parse(readFileSync(join(args[args.indexOf('--plugin-dir') + 1], 'hooks/hooks.json'), 'utf8'));
const print = (text) => process.stdout.write(`${text.replaceAll('\n', '\r\n')}\r\n`);
const report = (state) => process.stdout.write(`\x1b]7501;state=${state}:app=claude-code\x1b\\`);
const append = (file, line) => appendFileSync(file, `${JSON.stringify({ ...line, timestamp: new Date() })}\n`);
const record = (type, content, more) => append(transcript, { type, message: { content }, ...more });
let turn = null;

async function hook(event, fields, signal) {
  const child = spawn('sh', ['-c', hooks[event][0].hooks[0].command], { detached: true });
  const end = () => process.kill(-child.pid);
  signal?.addEventListener('abort', end);
  const common = { hook_event_name: event, session_id: session, transcript_path: transcript, cwd: process.cwd() };
  child.stdin.on('error', () => {}).end(JSON.stringify({ ...common, prompt_id: turn?.id, ...fields }));
  child.stderr.pipe(process.stdout, { end: false });
  const reply = Buffer.concat(await child.stdout.toArray()).toString();
  signal?.removeEventListener('abort', end);
  signal?.throwIfAborted();
  return JSON.parse(reply || '{}');
}

async function useTool(tool_name, tool_input, signal, effect) {
  const permission_suggestions = [
    { type: 'addRules', behavior: 'allow', rules: [{ toolName: tool_name }], destination: 'session' },
  ];
  const id = randomUUID();
  record('assistant', [{ type: 'tool_use', id, name: tool_name, input: tool_input }]);
  let decision = { behavior: 'allow' };
  if (signal) {
    print(`May I? ${tool_name}`);
    decision = (await hook('PermissionRequest', { tool_name, tool_input, permission_suggestions }, signal))
      .hookSpecificOutput?.decision;
    while (!decision) await delay(1000, undefined, { signal });
  }
  if (decision.behavior === 'deny') record('user', [{ tool_use_id: id }], { toolDenialKind: 'user-rejected' });
  else append(transcript, { type: 'call-started', toolUseId: id });
  if (decision.interrupt) throw new Error('interrupted');
  if (decision.behavior === 'deny') return `refused: ${decision.message}`;
  const output = effect(decision);
  await hook('PostToolUse', { tool_name, tool_input, tool_use_id: id, tool_response: output });
  return output.slice(0, 2000);
}

async function respond(prompt, signal) {
  const meant = Object.entries(JSON.parse(process.env.STAND_IN_MEANINGS ?? '{}')).find(([start]) =>
    prompt.startsWith(start),
  );
  const [, first, hold] = /^((?:WRITE|SPEND) \S+) (HOLD .*)$/.exec(prompt) ?? [];
  if (hold) return respond(first, signal).then(() => respond(hold, signal));
  const [, word, rest] = /^(\S*) ?(.*)$/s.exec(meant?.[1] ?? prompt);
  const shell = () => execSync(`(${rest}) 2>&1; echo "exit $?"`, { encoding: 'utf8', maxBuffer: Infinity }).trim();
  const question = (text, ...labels) => ({ question: text, header: text, options: labels.map((label) => ({ label })) });
  if (word === 'LIMIT' || existsSync(join(process.env.HOME, 'limited'))) {
    const quotaLimits = word === 'LIMIT' && rest ? { resetsAt: Date.now() / 1000 + Number(rest) } : undefined;
    append(transcript, {
      type: 'assistant',
      error: 'rate_limit',
      apiErrorStatus: 429,
      quotaLimits,
      message: { usage: {} },
    });
    return null;
  }
  if (word === 'SPEND') {
    const usage = { input_tokens: Number(rest), output_tokens: 0 };
    append(transcript, { type: 'assistant', message: { id: randomUUID(), content: [], usage } });
    return useTool('Read', {}, null, () => 'spent');
  }
  if (word === 'SAY') return rest;
  if (word === 'RUN' || word === 'SH') return useTool('Bash', { command: rest }, word === 'RUN' ? signal : null, shell);
  if (word === 'WRITE')
    return useTool('Write', { file_path: resolve(rest) }, null, () => (writeFileSync(rest, `${session}\n`), 'written'));
  if (word === 'ASK') {
    const questions = [
      question('Which colour?', 'Red', 'Blue'),
      { ...question('Which pets?', 'Cat', 'Dog'), multiSelect: true },
    ];
    const input = { questions: questions.slice(0, Number(rest) || 1) };
    return useTool('AskUserQuestion', input, signal, ({ updatedInput }) => JSON.stringify(updatedInput.answers));
  }
  while (word === 'HOLD' && !existsSync(rest)) await delay(20, undefined, { signal });
  return word === 'FAIL' ? null : `got ${prompt.length} characters`;
}

async function takeTurn(prompt) {
  const { signal } = (turn = Object.assign(new AbortController(), { id: randomUUID() }));
  print(`> ${prompt.slice(0, 200)}`);
  report('working');
  try {
    await hook('UserPromptSubmit', { prompt });
    record('user', prompt);
    const answer = await respond(prompt, signal);
    if (answer !== null) record('assistant', answer);
    print(answer ?? 'API Error: 500');
    await hook(answer === null ? 'StopFailure' : 'Stop', { last_assistant_message: answer ?? 'API Error: 500' });
    if (answer !== null)
      for (const subtype of ['stop_hook_summary', 'turn_duration']) append(transcript, { type: 'system', subtype });
    report(answer === null ? 'error' : 'done');
  } catch {
    report('idle');
  }
  turn = null;
}

let turns = Promise.resolve();
let unfinished = 0;

function submit(prompt) {
  append(join(folder, '../../history.jsonl'), { display: prompt, sessionId: session });
  if (unfinished++ > 0) append(transcript, { type: 'queue-operation', operation: 'enqueue', content: prompt });
  turns = turns.then(() => takeTurn(prompt)).then(() => unfinished--);
}

let box = '';
process.stdin.setRawMode(true).setEncoding('utf8');
process.stdin.on('data', (data) => {
  if (existsSync(join(process.env.HOME, 'deaf'))) return;
  if (data === '\x1b') return turn?.abort();
  // Ctrl+U clears the box; the other keys that erase then have nothing to do.
  const typed = (box + data)
    .split('\x15')
    .at(-1)
    .replace(/[\x7f\x0b]|\x1b\[3~/g, '')
    .split('\r');
  box = typed.pop();
  for (const line of typed) submit(line.replace(/\x1b\[20[01]~/g, '').trim());
});
process.stdout.write('\x1b[?2004h');
print(`stand-in ${resumed ? 'resumed' : 'began'} ${session}`);
await hook('SessionStart', { source: resumed ? 'resume' : 'startup' });
report('idle');
if (firstPrompt !== undefined) submit(firstPrompt);
