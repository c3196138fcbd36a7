import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';

import { describe, expect, it, onTestFinished } from 'vitest';
import { HookServer } from '../../lib/hookserver/hook-server';
import type { HookHandler } from '../../lib/protocol/hooks';
import { testScope } from '../support/scratch';

const LIMIT = 1000;

async function listener(handler: HookHandler = (payload) => ({ echo: payload })) {
  const logged: unknown[] = [];
  const server = new HookServer(LIMIT, (error) => logged.push(error));
  onTestFinished(() => server.close());
  const scope = testScope();
  const { url, secret } = await server.open(handler, scope);
  const begin = (headers = {}) =>
    request(url, {
      method: 'POST',
      agent: false,
      headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/x-www-form-urlencoded', ...headers },
    });
  const replyTo = async (sent) => {
    const [response] = await once(sent, 'response');
    return { status: response.statusCode, body: JSON.parse(Buffer.concat(await response.toArray()).toString()) };
  };
  const post = (body: string, headers = {}) => replyTo(begin(headers).end(body));
  return { url, secret, scope, logged, begin, replyTo, post };
}

describe('the hook listener', () => {
  it('passes a payload on and returns the reply, whatever the content type', async () => {
    const { post } = await listener();
    for (const type of ['application/json', 'text/plain', 'application/x-www-form-urlencoded']) {
      expect(await post('{"a":1}', { 'content-type': type })).toEqual({ status: 200, body: { echo: { a: 1 } } });
    }
  });

  it.runIf(process.platform === 'linux')('binds 127.0.0.1 only', async () => {
    const { url } = await listener();
    const port = Number(new URL(url).port).toString(16).toUpperCase().padStart(4, '0');
    const listening = ['tcp', 'tcp6'].flatMap((table) => [
      ...readFileSync(`/proc/net/${table}`, 'utf8').matchAll(new RegExp(`(\\w+):${port} \\S+ 0A `, 'g')),
    ]);
    expect(listening.map(([, address]) => address)).toEqual(['0100007F']);
  });

  it('refuses a wrong secret before any of the body has come', async () => {
    const { begin, replyTo, secret } = await listener();
    for (const authorization of ['', 'Bearer ', `Bearer ${secret}0`, `Bearer ${'0'.repeat(secret.length)}`]) {
      const sent = begin({ authorization, 'content-length': 500 });
      sent.flushHeaders();
      expect(await replyTo(sent)).toMatchObject({ status: 401 });
      sent.destroy();
    }
  });

  it.each([
    { origin: 'https://page.example' },
    { origin: 'null' },
    { host: 'page.example' },
    { host: '127.0.0.1.page.example' },
  ])('refuses %j, even with the secret', async (headers) => {
    expect(await (await listener()).post('{}', headers)).toMatchObject({ status: 403 });
  });

  it('refuses a broken or oversized body, and goes on', async () => {
    const { post } = await listener();
    for (const body of ['', '{', 'null', '[]', '7']) expect(await post(body)).toMatchObject({ status: 400 });
    expect(await post(JSON.stringify({ text: 'x'.repeat(LIMIT) }))).toMatchObject({ status: 413 });
    expect(await post('{}')).toMatchObject({ status: 200 });
  });

  it('forgets a secret with its launch', async () => {
    const { post, scope } = await listener();
    scope.close();
    expect(await post('{}')).toMatchObject({ status: 401 });
  });

  it('logs an exception in an adapter, and gives the CLI an empty reply', async () => {
    const { post, logged } = await listener(() => Promise.reject(new Error('broken')));
    expect([await post('{}'), logged]).toEqual([{ status: 200, body: {} }, [new Error('broken')]]);
  });

  it('tells a held hook when its sender hangs up', async () => {
    let held: AbortSignal;
    const { begin } = await listener((_payload, gone) => new Promise(() => (held = gone)));
    const sent = begin()
      .on('error', () => {})
      .end('{}');
    await expect.poll(() => held?.aborted).toBe(false);
    sent.destroy();
    await expect.poll(() => held.aborted).toBe(true);
  });
});
