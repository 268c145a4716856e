const STORAGE_KEY = 'roomkeep.guest';
const ID_BYTES = 18;

/** The id that this browser keeps for its guest, until its storage is cleared. Undefined where there is no storage. */
export function storedGuestId(): string | undefined {
  // Node has a `localStorage` too, and a back end's players must not share one id.
  if (typeof document === 'undefined') return undefined;
  try {
    const drawn = () => btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(ID_BYTES))));
    const id = localStorage.getItem(STORAGE_KEY) ?? drawn();
    localStorage.setItem(STORAGE_KEY, id);
    return id;
  } catch {
    return undefined;
  }
}
