// Colyseus's browser client, which answers each patch with an input.
import { Client } from '@colyseus/sdk';
import { runPage } from '../src/browser/arrivals.ts';

export function play(url, trial) {
  return runPage(async () => {
    const room = await new Client(url).create('drift', trial.options);
    const input = room.input();
    let arrivals = [];
    room.onStateChange(({ tick }) => {
      arrivals.push([tick, performance.now()]);
      input.data.buttons = tick & 255 || 1;
      input.send();
    });
    return { reset: () => (arrivals = []), report: () => ({ arrivals }) };
  });
}
