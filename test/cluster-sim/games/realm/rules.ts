import { realmGame } from './realm.js';

export default realmGame({});
