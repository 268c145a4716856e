/** A link to a room, a world or a party, under any base path, with any text or query that a messenger added. */
const PASTED_LINK =
  /^.*\/((?:join|rooms|replays|(?:queue|world)\/[^/\s]+)\/[\w%-]+(?:\.[\w%-]+)*)(?:[^\s#]*(#[\w-]+))?/;

/** Where to go for what was typed as an invitation code. People paste whole links as well. */
export function pathOfInvitation(typed: string): string {
  const [, path, fragment = ''] = PASTED_LINK.exec(typed) ?? [];
  return path ? `/${path}${fragment}` : `/join/${encodeURIComponent(typed.trim())}`;
}
