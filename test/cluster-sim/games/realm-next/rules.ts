import { int } from 'roomkeep/game';
import { realmGame } from '../realm/realm.js';

export default realmGame({ level: int(0, 9) });
