/** Names are counted in code points: enough for any script, and short enough for a roster in one packet. */
export const MAX_PLAYER_NAME_LENGTH = 24;
export const MAX_ROOM_NAME_LENGTH = 48;
/** Room for a passphrase; each try is hashed. */
export const MAX_PASSWORD_LENGTH = 128;
/** Of an id, a code, a token or a cursor, all of which the server made shorter than this. */
export const MAX_HANDLE_LENGTH = 128;
/** Of a room's key: enough for an id with a prefix, or a name in any script. */
export const MAX_KEY_LENGTH = 128;
/** An identity is in every record of its room. OpenID Connect sets the same bound. */
export const MAX_IDENTITY_LENGTH = 255;
/** Whoever guesses a guest's id can play as them. */
export const MIN_GUEST_LENGTH = 16;
/** Whoever guesses a party's code, while it is gathering, can take a place in it. */
export const MIN_PARTY_CODE_LENGTH = 8;
/** No game that ships has more seats than this. */
export const MAX_PARTY_SIZE = 64;
export const DEFAULT_PAGE_SIZE = 50;
export const MAX_PAGE_SIZE = 200;
