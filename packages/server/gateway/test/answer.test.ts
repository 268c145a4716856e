import { describe, expect, it } from 'vitest';
import { Candidates } from '../src/candidates.js';
import { sanitizeOffer } from '../src/sdp.js';

const OFFER = [
  'v=0',
  'o=- 1 2 IN IP4 198.51.100.7',
  's=-',
  't=0 0',
  'm=application 5555 UDP/DTLS/SCTP webrtc-datachannel',
  'c=IN IP4 198.51.100.7',
  'a=candidate:1 1 udp 2113937151 198.51.100.7 5555 typ host',
  'a=ice-ufrag:abcd',
  `a=ice-pwd:${'p'.repeat(24)}`,
  `a=fingerprint:sha-256 ${Array(32).fill('AB').join(':')}`,
  'a=setup:actpass',
  'a=mid:0',
  '',
].join('\r\n');

describe('an offer', () => {
  it('keeps its credentials and none of its addresses, with either line ending', () => {
    expect(sanitizeOffer(OFFER)).toContain('a=ice-ufrag:abcd\r\n');
    expect(sanitizeOffer(OFFER)).not.toMatch(/198\.51|5555|candidate/);
    expect(sanitizeOffer(OFFER.replaceAll('\r', ''))).toBe(sanitizeOffer(OFFER));
  });

  it.each([
    ['nothing', '', 'data channels'],
    ['video too', `${OFFER}m=video 9 UDP/TLS/RTP/SAVPF 96\r\n`, 'no other media'],
    ['a line hidden in a value', OFFER.replace('abcd', 'abcd\ra=candidate:1'), 'ice-ufrag'],
    ['no fingerprint', OFFER.replace(/a=fingerprint.*/, ''), 'fingerprint'],
    ['too much', OFFER + 'a=x\r\n'.repeat(2000), 'at most'],
  ])('with %s is refused', (_, sdp, problem) => expect(() => sanitizeOffer(sdp)).toThrow(problem));
});

describe("an answer's addresses", () => {
  const NAMES = { 'play.example': ['203.0.113.5', '2001:db8::5'], box: ['127.0.1.1'] };
  const resolve = async (name: string) => NAMES[name] ?? Promise.reject(new Error('ENOTFOUND'));
  const network = { networkAddress: '10.0.0.2', resolve };

  it.each([
    ['a LAN address', '192.168.1.9', '::ffff:192.168.1.9', false, ['192.168.1.9']],
    ['an address behind NAT', '203.0.113.5', '10.0.0.2', false, ['203.0.113.5']],
    ['an IPv6 address', '[2001:db8::5]', '2001:db8::5', false, ['2001:db8::5']],
    ['a name behind NAT', 'Play.Example', '10.0.0.2', false, NAMES['play.example']],
    ['a name behind a proxy on the same machine', 'play.example', '127.0.0.1', true, NAMES['play.example']],
    ["the machine's own name", 'box', '192.168.1.9', false, ['192.168.1.9']],
    ['a name that only the client knows', 'box.local', '::ffff:192.168.1.9', false, ['192.168.1.9']],
    ['localhost, perhaps through Docker', 'localhost', '10.0.0.2', false, ['127.0.0.1', '10.0.0.2']],
  ])('follow a client that came by %s', async (_, hostname, localAddress, proxied, expected) => {
    const candidates = new Candidates({ publicHost: undefined, ...network });
    expect(await candidates.addresses({ hostname, localAddress, proxied })).toEqual(expected);
  });

  it('are those of the public host alone, where one is set', async () => {
    const candidates = new Candidates({ publicHost: 'play.example', ...network });
    const arrival = { hostname: 'cdn.example', localAddress: '10.0.0.2', proxied: true };
    expect(await candidates.addresses(arrival)).toEqual(NAMES['play.example']);
  });

  it('take one lookup at a time, however many names clients make up', async () => {
    const asked: string[] = [];
    const never = (name: string) => new Promise<string[]>(() => asked.push(name));
    const candidates = new Candidates({ publicHost: undefined, networkAddress: undefined, resolve: never });
    const arrive = (hostname: string) => candidates.addresses({ hostname, localAddress: '10.0.0.2', proxied: false });
    void arrive('first.example');
    expect(await arrive('second.example')).toEqual(['10.0.0.2']);
    expect(asked).toEqual(['first.example']);
  });
});
