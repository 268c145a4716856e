import { BlockList, isIPv6 } from 'node:net';

export const NAMED_RANGES = {
  loopback: ['127.0.0.0/8', '::1'],
  // Kubernetes clusters and VPNs take addresses from 100.64.0.0/10, which the internet does not route either.
  private: ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'],
};

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** A test of whether an address is in any of these ranges. */
export function addressList(ranges: readonly string[]): (address?: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address, bits = isIPv6(address) ? 128 : 32] = range.split('/');
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (address = '') => list.check(address, familyOf(address));
}
