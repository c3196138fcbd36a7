import fc from 'fast-check';
import { expect, it } from 'vitest';
import { bytesFrame, FrameReader, messageFrame } from '../../lib/protocol/frames';

it('gives the same frames wherever the stream is cut', () => {
  const item = fc.oneof(
    fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)),
    fc.string({ unit: 'grapheme' }),
  );
  const property = fc.property(fc.array(item), fc.infiniteStream(fc.integer({ min: 1, max: 60 })), (items, lengths) => {
    const heard = [];
    const reader = new FrameReader({ message: ({ text }) => heard.push(text), bytes: (bytes) => heard.push(bytes) });
    const stream = Buffer.concat(
      items.map((each) => (typeof each === 'string' ? messageFrame({ text: each }) : bytesFrame(each))),
    );
    for (let at = 0; at < stream.length;) reader.feed(stream.subarray(at, (at += lengths.next().value)));
    expect(heard).toEqual(items);
  });
  fc.assert(property, { seed: 1 });
});
