import type { FunctionComponent, VNode } from 'preact';
import { useLoaded } from './hooks.js';
import { Loading, Message, Reload } from './Page.js';

/** A screen whose code is fetched only by those who open it. */
export function Lazy<P extends object>({
  load,
  props,
}: {
  load(): Promise<{ default: FunctionComponent<P> }>;
  props: P;
}): VNode {
  const { value: module, error } = useLoaded(load, []);
  if (module) return <module.default {...props} />;
  if (!error) return <Loading />;
  return (
    <Message title="This page did not load" action={<Reload />}>
      The connection may be down, or the server may have been updated.
    </Message>
  );
}
