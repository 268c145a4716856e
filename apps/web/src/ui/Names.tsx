import type { VNode } from 'preact';
import { Icon } from './Icon.js';

const MAX_NAMES = 6;

interface Named {
  readonly name?: string;
  readonly bot?: unknown;
}

/** `bdi` keeps a right-to-left name from reordering its neighbours. A bot's mark is an icon, which no name can fake. */
export function Name({ of: { name, bot } }: { of: Named }): VNode {
  return (
    <>
      {bot === true && <Icon name="bot" label="Bot" />}
      <bdi>{name}</bdi>
    </>
  );
}

export function Names({ of }: { of: readonly Named[] }): VNode {
  return (
    <>
      {of.slice(0, MAX_NAMES).map((named, index) => [index > 0 && ', ', <Name of={named} />])}
      {of.length > MAX_NAMES && ` and ${of.length - MAX_NAMES} more`}
    </>
  );
}
