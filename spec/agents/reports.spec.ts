import { describe, expect, it } from 'vitest';
import { parseReport, ReportBoard } from '../../lib/agents/driver/reports';

const base64 = (text) => Buffer.from(text).toString('base64');

describe('a status report', () => {
  it('is read with its text padded or not, and with keys that nsq does not know', () => {
    for (const msg of [base64('é: ok?!'), base64('é: ok?!').replaceAll('=', '')]) {
      expect(parseReport(`state=blocked:app=x:future=1:kind=permission:msg=${msg}`)).toEqual({
        state: 'blocked',
        id: '',
        kind: 'permission',
        app: 'x',
        text: 'é: ok?!',
      });
    }
  });

  it.each([
    ['is a query', '?'],
    ['has an unknown state', 'state=dreaming'],
    ['has a control character in its text', `state=error:msg=${base64('\x1b[2J')}`],
    ['is too long', `state=idle:app=${'x'.repeat(4096)}`],
  ])('is dropped if it %s', (_, text) => {
    expect(parseReport(text)).toBeNull();
  });

  it('clears a record together with those under it, and no others', () => {
    const board = new ReportBoard();
    for (const text of ['state=blocked:id=a/b', 'state=blocked:id=ab', 'state=clear:id=a'])
      board.apply(parseReport(text));
    expect(board.blocked.id).toBe('ab');
    board.apply(parseReport('state=clear'));
    expect(board.blocked).toBeUndefined();
  });
});
