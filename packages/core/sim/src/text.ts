const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** As many whole characters as fit in `maxBytes` of UTF-8. */
export function encodeText(text: string, maxBytes: number): Uint8Array {
  const bytes = new Uint8Array(Math.min(maxBytes, text.length * 3));
  return bytes.subarray(0, encoder.encodeInto(text, bytes).written);
}

export function cutText(text: string, maxBytes: number): string {
  return decoder.decode(encodeText(text, maxBytes));
}

/** The text in a run of cells, which ends at the first zero. */
export function textOfCells(cells: Int32Array | Float64Array): string {
  const end = cells.indexOf(0);
  return decoder.decode(Uint8Array.from(end < 0 ? cells : cells.subarray(0, end)));
}
