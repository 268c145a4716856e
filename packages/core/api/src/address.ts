/** A server that was given one address to bind answers on no other. */
export const isOneAddress = (bind: string | undefined): bind is string => !!bind && bind !== '0.0.0.0' && bind !== '::';

/** Where a server with these settings is found from its own machine. */
export function localUrl(bind: string | undefined, port: number | string): string {
  const host = isOneAddress(bind) ? bind : 'localhost';
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}
