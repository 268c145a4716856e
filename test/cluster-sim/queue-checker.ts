// What must hold of queues and ratings.
import { ratingChanges } from '#core/ranking';
import { isSamePerson, peopleIn } from '#core/seats';
import { hashSecret, ratedIdOf, ratingTableOf } from '#server/cluster';
import { demand } from './checker.js';

export class QueueChecker {
  /** By the hash of an entry's secret: its party's code, and the room in which it has played. */
  private readonly entries = new Map();

  noteAnswer({ request, status, body }) {
    if (request.url !== '/api/entries' || status !== 200) return;
    this.entries.set(hashSecret(JSON.parse(body).entry), { party: JSON.parse(request.body).party?.code });
  }

  /** The first record that says that a queue's match has begun. */
  noteStarted(record) {
    const { id } = record;
    const people = peopleIn(record);
    const entryOf = ({ tokens }) => this.entries.get(tokens[0].hash) ?? {};
    for (const member of people) {
      const entry = entryOf(member);
      demand((entry.roomId ??= id) === id, 'matched twice', `an entry plays in ${id} and in ${entry.roomId}`);
      for (const other of people.filter((other) => other !== member)) {
        demand(!isSamePerson(member, other), 'matched with themself', `member ${member.id} of ${id}`);
        const areFriends = entry.party && entry.party === entryOf(other).party;
        demand(!areFriends || member.team === other.team, 'party', `one is on two teams in ${id}`);
      }
    }
    const hasBots = record.members.length > people.length && record.departed.length === 0;
    demand(!(hasBots && record.settings.queue.rated), 'ratings', `${id} has bots, and is rated`);
  }

  /** Each table is the sum of its matches' changes, each taken once. */
  async requireRatings(store, endedRecords) {
    const expected = new Map();
    for (const record of endedRecords.filter(({ settings }) => settings.queue?.rated)) {
      const changes = ratingChanges(record, record.end);
      demand(
        changes.length > 0 || record.end.reason !== 'finished' || record.departed.length > 1,
        'ratings',
        `${record.id} changed none`,
      );
      for (const { member, change } of changes) {
        const key = JSON.stringify([
          ratingTableOf(record.settings.game, record.settings.queue.name),
          ratedIdOf(member),
        ]);
        const { skill = 0, matches = 0 } = expected.get(key) ?? {};
        expected.set(key, { skill: skill + change.skill, matches: matches + 1 });
      }
    }
    for (const [key, { skill, matches }] of expected) {
      const row = await store.rating(...JSON.parse(key));
      const agrees = row?.matches === matches && Math.abs(row.skill - skill) < 1e-9;
      demand(agrees, 'ratings', `${key} has ${JSON.stringify(row)} after ${matches} matches worth ${skill}`);
    }
  }
}
