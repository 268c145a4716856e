// The values of commands and events. Every number takes the bits of its range, and is checked against it when read.
import { fromCode, toCode } from '#core/sim';
import type { MessageLayout, MessageValueLayout, MessageValues, Scalar, Value } from '#core/sim';
import { bitsFor, MalformedError } from './bits.js';
import type { BitReader, BitWriter } from './bits.js';

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const codeBits = (scalar: Scalar): number => bitsFor(scalar.maxCode - scalar.minCode);

export function writeCode(writer: BitWriter, scalar: Scalar, code: number): void {
  writer.write(code - scalar.minCode, codeBits(scalar));
}

export function readCode(reader: BitReader, scalar: Scalar): number {
  return scalar.minCode + reader.readUpTo(scalar.maxCode - scalar.minCode);
}

/** `values` must already be normalised. */
export function writeValues(writer: BitWriter, message: Pick<MessageLayout, 'fields'>, values: MessageValues): void {
  for (const field of message.fields) writeValue(writer, field.value, values[field.name]);
}

export function readValues(reader: BitReader, message: Pick<MessageLayout, 'fields'>): MessageValues {
  const values: MessageValues = {};
  for (const field of message.fields) values[field.name] = readValue(reader, field.value);
  return values;
}

function writeValue(writer: BitWriter, layout: MessageValueLayout, value: Value): void {
  switch (layout.shape) {
    case 'scalar':
      return writeCode(writer, layout.scalar, toCode(layout.scalar, value as number));
    case 'record':
      return writeValues(writer, layout, value as MessageValues);
    case 'text': {
      const bytes = encoder.encode(value as string);
      writer.write(bytes.length, bitsFor(layout.maxBytes));
      return writer.writeBytes(bytes);
    }
    case 'list': {
      const items = value as readonly Value[];
      writer.write(items.length, bitsFor(layout.maxLength));
      for (const item of items) writeValue(writer, layout.item, item);
    }
  }
}

function readValue(reader: BitReader, layout: MessageValueLayout): Value {
  switch (layout.shape) {
    case 'scalar':
      return fromCode(layout.scalar, readCode(reader, layout.scalar));
    case 'record':
      return readValues(reader, layout);
    case 'text':
      return readText(reader.readBytes(reader.readUpTo(layout.maxBytes)));
    case 'list':
      return Array.from({ length: reader.readUpTo(layout.maxLength) }, () => readValue(reader, layout.item));
  }
}

/** Refuses bad UTF-8: its replacement characters would make the text longer than its field. */
export function readText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new MalformedError('text is not UTF-8');
  }
}
