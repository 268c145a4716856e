// `roomkeep/testing`: the production room and client, on a simulated clock and network.
export type { MatchEnd, Save } from '#core/room';
export type { Bot, LinkOptions, Playing } from '#core/session';
export type { TestClient } from './test-client.js';
export { type TestJoinOptions, TestRoom, type TestRoomOptions } from './test-room.js';
