/** `fragLimit` becomes "Frag limit". */
export function toWords(name: string): string {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, '$1 $2').replace(/[-_]+/g, ' ');
  return spaced.charAt(0).toUpperCase() + spaced.slice(1).toLowerCase();
}

export const formatNumber = (value: number, maximumFractionDigits = 2): string =>
  value.toLocaleString('en', { maximumFractionDigits });

export const formatChange = (change: number): string => `${change < 0 ? '−' : '+'}${formatNumber(Math.abs(change))}`;

export const count = (amount: number, noun: string): string =>
  `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`;

export const formatRate = (bytesPerSecond: number): string =>
  bytesPerSecond < 1e6 ? `${formatNumber(bytesPerSecond / 1e3, 1)} kB/s` : `${formatNumber(bytesPerSecond / 1e6)} MB/s`;

export const formatClock = (seconds: number): string =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

export function formatAge(sinceMs: number): string {
  const minutes = Math.floor((Date.now() - sinceMs) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${count(Math.floor(minutes / 24 / 60), 'day')} ago`;
}

export const formatMs = (ms: number): string => `${formatNumber(ms, ms < 10 ? 2 : 0)} ms`;

export const TRANSPORT_NAMES = { udp: 'UDP', webrtc: 'WebRTC', ws: 'WebSocket' } as const;
