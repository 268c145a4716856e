// Shows a row's flat cells to the rules as the texts, arrays and records that its schema declares.
import { show } from './errors.js';
import { fromCode, type RowLayout, type RowValueLayout } from './layout.js';
import { encodeText, textOfCells } from './text.js';

interface Property {
  readonly enumerable: true;
  get(): unknown;
  set(value: unknown): void;
}

type Shaped<Shape> = Extract<RowValueLayout, { shape: Shape }>;

/** An `index` counts the values of one layout: by player, and within a player's by item of each array around it. */
export class RowAccess {
  constructor(
    private readonly row: RowLayout,
    /** By field. */
    private readonly values: readonly Float64Array[],
  ) {}

  /** Reading an array or a record gives its live cells, and assigning one copies into them. */
  property(path: string, layout: RowValueLayout, index: number): Property {
    if (layout.shape === 'scalar') {
      const cells = this.values[layout.field];
      return { enumerable: true, get: () => cells[index], set: (value) => void (cells[index] = value as number) };
    }
    // What is assigned may be made of these very cells, as when an array is shifted.
    const set = (value: unknown): void => this.write(path, layout, index, detach(value));
    if (layout.shape === 'text') {
      const cells = this.cellsOf(layout.field, index, layout.maxBytes);
      return { enumerable: true, get: () => textOfCells(cells), set };
    }
    const view = layout.shape === 'array' ? this.arrayView(path, layout, index) : this.recordView(path, layout, index);
    return { enumerable: true, get: () => view, set };
  }

  private cellsOf(field: number, index: number, length: number): Float64Array {
    return this.values[field].subarray(index * length, (index + 1) * length);
  }

  private recordView(path: string, { fields }: Shaped<'record'>, index: number): object {
    const view = {};
    for (const { name, value } of fields)
      Object.defineProperty(view, name, this.property(`${path}.${name}`, value, index));
    return Object.freeze(view);
  }

  /** An item's view is made when it is first used, since an array may be long and each world has several views. */
  private arrayView(path: string, { item, length }: Shaped<'array'>, index: number): object {
    if (item.shape === 'scalar') return this.cellsOf(item.field, index, length);
    const items = new Map<string | symbol, Property>();
    const itemAt = (key: string | symbol): Property | undefined => {
      const at = typeof key === 'string' ? Number(key) : NaN;
      if (!(Number.isInteger(at) && at >= 0 && at < length)) return undefined;
      if (!items.has(key)) items.set(key, this.property(`${path}[${at}]`, item, index * length + at));
      return items.get(key);
    };
    return new Proxy(Object.seal(Array(length).fill(undefined)), {
      get: (target, key) => itemAt(key)?.get() ?? Reflect.get(target, key),
      set(_, key, value) {
        const property = itemAt(key);
        if (!property) throw new RangeError(`${path} has ${length} items, and no [${String(key)}]`);
        property.set(value);
        return true;
      },
    });
  }

  /** What is left out gets its starting value. */
  private write(path: string, layout: RowValueLayout, index: number, value: unknown): void {
    const refuse = (wanted: string): TypeError => new TypeError(`${path} must be ${wanted}, not ${show(value)}`);
    if (layout.shape === 'scalar') {
      const { cell } = this.row.fields[layout.field];
      this.values[layout.field][index] = (value as number | undefined) ?? fromCode(cell, cell.initialCode);
    } else if (layout.shape === 'text') {
      if (typeof value !== 'string') throw refuse('a text');
      const { field, maxBytes } = layout;
      this.cellsOf(field, index, maxBytes)
        .fill(0)
        .set(encodeText(value.split('\0', 1)[0], maxBytes));
    } else if (typeof value !== 'object' || value === null) {
      throw refuse(layout.shape === 'array' ? 'an array' : 'an object');
    } else if (layout.shape === 'array') {
      this.writeArray(path, layout, index, value as ArrayLike<unknown>);
    } else {
      const given = value as Record<string, unknown>;
      const unknown = Object.keys(given).find((key) => !layout.fields.some(({ name }) => name === key));
      if (unknown !== undefined) throw new TypeError(`${path} has no field ${show(unknown)}`);
      for (const { name, value } of layout.fields)
        this.write(`${path}.${name}`, value, index, given[name] ?? blank(value));
    }
  }

  private writeArray(path: string, { item, length }: Shaped<'array'>, index: number, items: ArrayLike<unknown>): void {
    if (items.length > length) throw new RangeError(`${path} has ${length} cells, not ${items.length}`);
    if (item.shape === 'scalar') {
      const cells = this.cellsOf(item.field, index, length);
      cells.set(items as ArrayLike<number>);
      cells.fill(0, items.length);
    } else {
      for (let at = 0; at < length; at++)
        this.write(`${path}[${at}]`, item, index * length + at, items[at] ?? blank(item));
    }
  }
}

const BLANKS = { scalar: undefined, text: '', array: [], record: {} };
const blank = ({ shape }: RowValueLayout): unknown => BLANKS[shape];

/** A deep copy of what may hold views of a row. A typed array at the top is safe as it is. */
function detach(value: unknown, isTop = true): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (ArrayBuffer.isView(value)) return isTop ? value : Array.from(value as Float64Array);
  if (Array.isArray(value)) return value.map((item) => detach(item, false));
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, detach(member, false)]));
}
