/** A page of a room, in whatever text and with whatever query a messenger put around it. The server may have a prefix. */
const PASTED_LINK = /^.*\/(join|rooms|replays)\/([\w%-]+)(?:[^\s#]*(#\w+))?/;

/** Where to go for what was typed as an invitation code. People paste whole links as well. */
export function pathOfInvitation(typed: string): string {
  const [, section, id, fragment = ''] = PASTED_LINK.exec(typed) ?? [];
  return section ? `/${section}/${id}${fragment}` : `/join/${encodeURIComponent(typed.trim())}`;
}
