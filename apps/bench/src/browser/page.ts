// Roomkeep's side of the page. It draws nothing, but asks for a scene on every animation frame as a view does.
import { connect, playWithBot } from 'roomkeep/client';
import type { Bot } from 'roomkeep/client';
import type { Game, Schema } from '#core/sim';
import { runPage, type PageReport } from './arrivals.js';
import type { BrowserTrial } from './trials.js';

export function play(url: string, trial: BrowserTrial, game?: Game, bot?: Bot): Promise<void> {
  return runPage(async () => {
    const lobby = connect(url);
    const { room } = await lobby.create({ game: trial.game, options: trial.options });
    const transport = trial.transport === 'ws' ? 'ws' : 'auto';
    const connection = await lobby.join<Schema>(room.id, { name: 'Browser', transport, game });
    const { stats } = connection;
    const joinedMs = performance.now();
    let changeoverMs: number | undefined;
    let arrivals: PageReport['arrivals'] = [];
    let astray = 0;
    let before = { ...stats };

    connection.on('snapshot', (tick) => {
      arrivals.push([tick, performance.now()]);
      if (stats.transport !== trial.transport) astray++;
      if (stats.transport === 'webrtc') changeoverMs ??= performance.now() - joinedMs;
      if (!bot) connection.setInput({ buttons: tick & 255 });
    });
    if (bot) {
      playWithBot(connection, bot, 1);
      const draw = (): void => void (connection.scene(), requestAnimationFrame(draw));
      draw();
    }
    while (stats.transport !== trial.transport) await new Promise((resolve) => setTimeout(resolve, 100));

    return {
      reset: () => void ([arrivals, astray, before] = [[], 0, { ...stats }]),
      report: () => ({
        arrivals,
        astray,
        changeoverMs,
        frames: stats.frames - before.frames,
        extrapolatedFrames: stats.extrapolatedFrames - before.extrapolatedFrames,
      }),
    };
  });
}
