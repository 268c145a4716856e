// What each command does.
import { NO_ENTITY } from 'roomkeep/game';
import type { Command, Entity } from 'roomkeep/game';
import { build, train } from './economy.js';
import { ARCHER, CATAPULT, KNIGHT, PIKEMAN } from './kinds.js';
import { distance, homeOf, length, toward } from './map.js';
import type { Point } from './map.js';
import { setGoal } from './movement.js';
import { HOME_RADIUS, keepOf, phaseOf, placeOf, troopsOf } from './realm.js';
import { ADVANCE, BATTLE, HUNT, MARCH } from './schema.js';
import type { Siege, World } from './schema.js';

const FRONT_TO_BACK = [KNIGHT, PIKEMAN, ARCHER, CATAPULT];
const FILE_SPACING = 52;

export function applyOrders(w: World): void {
  for (const command of w.commands) {
    const keep = keepOf(w, command.player);
    if (keep) carryOut(w, keep, command);
  }
}

function carryOut(w: World, keep: Entity, command: Command<Siege>): void {
  const { player } = command;
  const fighting = phaseOf(w) === BATTLE;
  const selection = () => troopsOf(w, player).filter((troop) => w.Troop.selected[troop]);
  const permitted = ({ x, y }: Point): Point => {
    const home = homeOf(player);
    return fighting || distance(home, { x, y }) <= HOME_RADIUS ? { x, y } : toward(home, { x, y }, HOME_RADIUS);
  };

  switch (command.type) {
    case 'ready':
      w.Realm.ready[keep] = command.ready;
      return;
    case 'select':
      for (const troop of troopsOf(w, player)) w.Troop.selected[troop] = command.roll[w.Troop.number[troop]] ?? 0;
      return;
    case 'move':
      return send(w, selection(), permitted(command), MARCH, NO_ENTITY);
    case 'attack': {
      const hostile = fighting && w.has(command.target, w.Body) && w.owner(command.target) !== player;
      return send(w, selection(), permitted(command), hostile ? HUNT : ADVANCE, hostile ? command.target : NO_ENTITY);
    }
    case 'halt':
      for (const troop of selection()) send(w, [troop], placeOf(w, troop), ADVANCE, NO_ENTITY);
      return;
    case 'rally':
      ({ x: w.Realm.rallyX[keep], y: w.Realm.rallyY[keep] } = permitted(command));
      return;
    case 'train':
      return train(w, keep, command.kind);
    case 'build':
      return build(w, keep, command.kind, { x: command.x, y: command.y });
  }
}

/** Draws troops up in ranks around `goal`, facing the way they came, so that their paths cross little. */
function send(w: World, troops: Entity[], goal: Point, stance: number, target: Entity): void {
  const { x, y } = w.Position;
  const dx = troops.reduce((sum, troop) => sum + goal.x - x[troop], 0) || 1;
  const dy = troops.reduce((sum, troop) => sum + goal.y - y[troop], 0);
  const aheadX = dx / length(dx, dy);
  const aheadY = dy / length(dx, dy);
  const ahead = (troop: Entity) => x[troop] * aheadX + y[troop] * aheadY;
  const across = (troop: Entity) => y[troop] * aheadX - x[troop] * aheadY;
  const line = (troop: Entity) => FRONT_TO_BACK.indexOf(w.Body.kind[troop]);

  // Otherwise the knights would arrive alone.
  const inStep = stance !== MARCH && troops.some((troop) => w.Body.kind[troop] !== KNIGHT);

  troops.sort((a, b) => line(a) - line(b) || ahead(b) - ahead(a));
  const files = Math.ceil(Math.sqrt(troops.length * 2));
  const ranks = Math.ceil(troops.length / files);
  for (let rank = 0; rank < ranks; rank++) {
    const abreast = troops.slice(rank * files, (rank + 1) * files).sort((a, b) => across(a) - across(b));
    abreast.forEach((troop, file) => {
      const forward = ((ranks - 1) / 2 - rank) * FILE_SPACING;
      const aside = (file - (abreast.length - 1) / 2) * FILE_SPACING;
      setGoal(w, troop, {
        x: goal.x + aheadX * forward - aheadY * aside,
        y: goal.y + aheadY * forward + aheadX * aside,
      });
      w.Troop.stance[troop] = stance;
      w.Troop.inStep[troop] = Number(inStep);
      w.Body.target[troop] = target;
    });
  }
}
