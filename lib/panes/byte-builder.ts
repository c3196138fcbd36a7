/** UTF-8, built a character at a time with no allocation. */
export class ByteBuilder {
  private bytes = Buffer.allocUnsafeSlow(16 << 10);
  private length = 0;

  /** Gives what was built, and starts again. */
  take(): Buffer {
    const taken = Buffer.allocUnsafe(this.length);
    this.bytes.copy(taken, 0, 0, this.length);
    this.length = 0;
    return taken;
  }

  /** For ASCII only, for which it is quicker than `text`. */
  sequence(text: string): void {
    const bytes = this.withRoom(text.length);
    for (let at = 0; at < text.length; at++) bytes[this.length++] = text.charCodeAt(at);
  }

  text(text: string): void {
    this.length += this.withRoom(text.length * 3).write(text, this.length);
  }

  codePoint(code: number): void {
    const bytes = this.withRoom(3);
    if (code < 0x80) {
      bytes[this.length++] = code;
    } else if (code > 0xffff) {
      this.text(String.fromCodePoint(code));
    } else {
      if (code >= 0x800) bytes[this.length++] = 0xe0 | (code >> 12);
      bytes[this.length++] = code >= 0x800 ? 0x80 | ((code >> 6) & 0x3f) : 0xc0 | (code >> 6);
      bytes[this.length++] = 0x80 | (code & 0x3f);
    }
  }

  private withRoom(count: number): Buffer {
    if (this.length + count > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow((this.length + count) * 2);
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }
}
