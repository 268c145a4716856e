// Samples of the lobby's answers, with the members that the SDK itself computes with. The API's schemas would bring zod
// into every browser's bundle.

export const ROOM = { id: '', game: '', build: '', members: [] };
export const SEAT = { room: ROOM, token: '', ticket: '' };
export const PAGE = { rooms: [] };
export const ENTRY = { entry: '' };
export const REFUSAL = { error: { code: '', message: '' } };

/** Throws unless the value has the sample's type, and so has each member that the sample has. Lists hold objects. */
function checkLike(value: unknown, sample: object): void {
  // By name, since a test runner may parse JSON in another realm.
  if (value?.constructor.name !== sample.constructor.name) throw new Error('wrong shape');
  if (Array.isArray(value)) for (const item of value) checkLike(item, {});
  // Ids go into URLs, and this throws for half of a surrogate pair.
  if (typeof value === 'string') encodeURIComponent(value);
  for (const [name, member] of Object.entries(sample)) checkLike((value as Record<string, unknown>)[name], member);
}

/** Reads an answer that must be like the sample. Without one, it reads nothing. */
export const jsonLike =
  <T>(sample?: object) =>
  async (response: Response): Promise<T> => {
    if (!sample) return undefined as T;
    const answer = await response.json();
    // An entry has a seat only once it is matched.
    checkLike(answer, answer?.seat ? { ...sample, seat: SEAT } : sample);
    return answer;
  };
