// `roomkeep/testing`: the production room and client, with the clock and the network in the test's hands.
export type { MatchEnd, Save } from '#room';
export type { Bot, LinkOptions, Playing } from '#session';
export type { TestClient } from './test-client.js';
export { type TestJoinOptions, TestRoom, type TestRoomOptions } from './test-room.js';
