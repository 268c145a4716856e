import type { VNode } from 'preact';

const MAX_NAMES = 6;

/** Each name is isolated, so that one written right to left does not reorder its neighbours. */
export function Names({ of }: { of: readonly { readonly name?: string }[] }): VNode {
  return (
    <>
      {of.slice(0, MAX_NAMES).map(({ name }, index) => [index > 0 && ', ', <bdi>{name}</bdi>])}
      {of.length > MAX_NAMES && ` and ${of.length - MAX_NAMES} more`}
    </>
  );
}
