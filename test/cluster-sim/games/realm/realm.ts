// The ledger as a world: players bring coins from the back end, and each one that they earn or are given is reported.
import { defineGame, defineSchema, playerRef } from 'roomkeep/game';
import { count, LEDGER, LEDGER_SYSTEMS } from '../ledger/ledger.js';

/** `order` is that of a gift, or 0. A gift for somebody who has gone is reported too. */
function pay(w, player, order) {
  const purse = player && ++w.player.coins[player];
  w.report.coin({ serial: ++w.match.reports, purse, order }, player ? { about: player } : undefined);
}

function earn(w) {
  for (const { type, player } of w.commands) if (type === 'count') pay(w, player, 0);
  for (const { to, order } of w.serverCommands) pay(w, to, order);
}

/** `added` has the fields that a later deploy gives each player. */
export function realmGame(added) {
  const schema = defineSchema({
    ...LEDGER,
    persistent: true,
    match: { ...LEDGER.match, reports: count },
    player: { ...added, ...LEDGER.player, coins: count },
    arrival: { coins: count },
    serverCommands: { gift: { to: playerRef(), order: count } },
    reports: { coin: { serial: count, purse: count, order: count } },
  });
  return defineGame(schema, {
    join: (w, player, arrival) => void (w.player.coins[player] = arrival.coins),
    leave: (w, player) => pay(w, player, 0),
    systems: [...LEDGER_SYSTEMS, earn],
  });
}
