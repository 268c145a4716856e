// What `w.Position` is: its columns by name, and a hidden bit by which queries know it.
import { show } from './errors.js';
import type { Column, Layout } from './layout.js';

const BIT = Symbol('component');

export type Component = Readonly<Record<string, Float64Array>> & { readonly [BIT]: number };

export function createComponents(
  layout: Layout,
  valuesOf: (column: Column) => Float64Array,
): Record<string, Component> {
  const components = layout.components.map(({ name, bit, columns }) => {
    const component = Object.fromEntries(columns.map((column) => [column.name, valuesOf(column)]));
    return [name, Object.freeze(Object.defineProperty(component, BIT, { value: bit }))];
  });
  return Object.fromEntries(components) as Record<string, Component>;
}

export function bitOf(component: Component | undefined): number {
  const bit = component?.[BIT];
  if (bit === undefined) throw new TypeError(`expected a component, such as w.Position, not ${show(component)}`);
  return bit;
}

export function maskOf(components: readonly Component[]): number {
  let mask = 0;
  for (let index = 0; index < components.length; index++) mask |= bitOf(components[index]);
  return mask;
}
