// Runs in the page, for every contender alike.

/** What a page sends back. */
export interface PageReport {
  /** Each snapshot's tick, and when the page had it. */
  readonly arrivals: [tick: number, atMs: number][];
  /** Snapshots that came while the client was on another transport than the trial's. */
  readonly astray?: number;
  readonly frames?: number;
  readonly extrapolatedFrames?: number;
  readonly changeoverMs?: number;
}

const post = (path: string, body?: unknown) => fetch(path, { method: 'POST', body: JSON.stringify(body) });

/** The benchmark answers `/ready` when the measuring starts, and `/measuring` when it ends. */
export async function runPage(join: () => Promise<{ reset(): void; report(): PageReport }>): Promise<void> {
  try {
    await post('/loaded');
    const client = await join();
    await post('/ready');
    client.reset();
    await post('/measuring');
    await post('/report', client.report());
  } catch (error) {
    await post('/failed', String(error));
  }
}
