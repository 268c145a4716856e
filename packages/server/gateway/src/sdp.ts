// The offer and the answer. Only four checked values of a client's offer reach the native library, and no address is
// among them: the gateway learns where a client is from the connectivity checks that the client sends.
import { ApiError } from '#core/api';
import { MAX_OFFER_LENGTH } from './limits.js';

const SCTP_PORT = 5000;
/** That of a host candidate with the highest local preference, by RFC 8445's formula. */
const TOP_PRIORITY = 2_130_706_431;

/** Returns an offer with the same credentials and nothing else of the client's. Throws `bad_request` for junk. */
export function sanitizeOffer(sdp: string): string {
  const refusal = (problem: string) => new ApiError('bad_request', `sdp: ${problem}`);
  if (sdp.length > MAX_OFFER_LENGTH) throw refusal(`must be at most ${MAX_OFFER_LENGTH} characters`);
  const lines = sdp.split(/\r?\n/);
  const media = lines.filter((line) => line.startsWith('m='));
  if (media.length !== 1 || !/^m=application \d+ UDP\/DTLS\/SCTP webrtc-datachannel$/.test(media[0])) {
    throw refusal('must be a WebRTC offer of data channels and no other media');
  }

  function attribute(name: string, form: RegExp): string {
    const prefix = `a=${name}:`;
    const line = lines.find((each) => each.startsWith(prefix));
    if (!line || !form.test(line.slice(prefix.length))) throw refusal(`must have a valid ${name}`);
    return line;
  }

  const mid = attribute('mid', /^[\w-]{1,32}$/);
  return [
    'v=0',
    'o=- 0 0 IN IP4 0.0.0.0',
    's=-',
    't=0 0',
    `a=group:BUNDLE ${mid.slice('a=mid:'.length)}`,
    'm=application 9 UDP/DTLS/SCTP webrtc-datachannel',
    'c=IN IP4 0.0.0.0',
    mid,
    attribute('ice-ufrag', /^[a-z\d+/]{4,256}$/i),
    attribute('ice-pwd', /^[a-z\d+/]{22,256}$/i),
    attribute('fingerprint', /^sha-256 [\da-f]{2}(:[\da-f]{2}){31}$/i),
    'a=setup:actpass',
    `a=sctp-port:${SCTP_PORT}`,
    '',
  ].join('\r\n');
}

/** The library's answer, with these addresses, best first, in place of the machine's own. */
export function withCandidates(sdp: string, addresses: readonly string[], port: number): string {
  const kept = sdp
    .split('\r\n')
    .filter((line) => line !== '' && !/^a=(candidate:|end-of-candidates)/.test(line))
    .map((line) => line.replace(/^c=.*/, 'c=IN IP4 0.0.0.0').replace(/^m=application \d+/, 'm=application 9'));
  const candidates = addresses.map(
    (address, rank) => `a=candidate:${rank + 1} 1 UDP ${TOP_PRIORITY - 256 * rank} ${address} ${port} typ host`,
  );
  return [...kept, ...candidates, 'a=end-of-candidates', ''].join('\r\n');
}
