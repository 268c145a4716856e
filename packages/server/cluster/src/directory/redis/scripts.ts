// Whatever must happen whole is a script. Times are Redis's own, so hosts' clocks need not agree. Under `roomkeep:`:
//
//   hosts, leases    each host's JSON (hash), and when its lease lapses (sorted set)
//   born             when this store was first found empty
//   room:ID          record, epoch, host, code, endedAt, checkpoint, previous (hash)
//   code:CODE        the id of the room that has it
//   replay:ID        the replay's bytes
//   live, ended      rooms' places in their list (sorted sets, by text)
//   ended:KIND       the places of the ended rooms of one kind: see kinds.ts
//   replays:KIND     those of them that have a replay; `replay-bytes:KIND` is their total size
//   written          when each live room was last written (sorted set)
//   outbox           when each unsettled result is next due (sorted set)
//   value:KEY        compare-and-set values
import { KINDS } from '../kinds.js';
import { LAPSED_HOST_KEPT_MS, LEASE_MS, PRUNE_BATCH, UNUSED_CLAIM_KEPT_MS } from '../../limits.js';

export const PREFIX = 'roomkeep:';

const PRELUDE = `
  local function key(name, id) return '${PREFIX}' .. name .. (id and ':' .. id or '') end
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local function idAt(place) return string.match(place, '^%d+%-(.*)') end
  local function recordOf(id) return redis.call('HGET', key('room', id), 'record') end
  local function storeAge()
    redis.call('SET', key('born'), now, 'NX')
    return now - redis.call('GET', key('born'))
  end
`;

const BODIES = {
  renewLease: `
    local id, lease = unpack(ARGV)
    local lapsesAt = redis.call('ZSCORE', key('leases'), id)
    storeAge()
    redis.call('HSET', key('hosts'), id, lease)
    redis.call('ZADD', key('leases'), now + ${LEASE_MS}, id)
    for _, old in ipairs(redis.call('ZRANGE', key('leases'), 0, now - ${LAPSED_HOST_KEPT_MS}, 'BYSCORE')) do
      redis.call('ZREM', key('leases'), old)
      redis.call('HDEL', key('hosts'), old)
    end
    return lapsesAt and tonumber(lapsesAt) > now and 1 or 0`,

  releaseLease: `
    redis.call('ZREM', key('leases'), ARGV[1])
    redis.call('HDEL', key('hosts'), ARGV[1])`,

  hosts: `
    local leases, hosts = redis.call('ZRANGE', key('leases'), 0, -1, 'WITHSCORES'), {}
    for i = 1, #leases, 2 do
      local lease = redis.call('HGET', key('hosts'), leases[i])
      if lease then table.insert(hosts, {lease, tonumber(leases[i + 1]) > now and 1 or 0}) end
    end
    return hosts`,

  isSettled: `return storeAge() >= ${LEASE_MS} and 1 or 0`,

  claimRoom: `
    local id, code, epoch, host, record, channel = unpack(ARGV)
    local room = key('room', id)
    if (redis.call('GET', key('code', code)) or id) ~= id then return 0 end
    local heldEpoch, endedAt = unpack(redis.call('HMGET', room, 'epoch', 'endedAt'))
    if endedAt or (heldEpoch and tonumber(heldEpoch) >= tonumber(epoch)) then return 0 end

    redis.call('HSET', room, 'record', record, 'epoch', epoch, 'host', host, 'code', code)
    if redis.call('ZSCORE', key('written'), id) then
      redis.call('ZADD', key('written'), now, id)
      redis.call('PUBLISH', channel, record)
    else
      redis.call('PEXPIRE', room, ${UNUSED_CLAIM_KEPT_MS})
      redis.call('SET', key('code', code), id, 'PX', ${UNUSED_CLAIM_KEPT_MS})
    end
    return 1`,

  writeRoom: `
    local id, code, epoch, host, record, channel, livePlace, endedPlace, endedAt, kind, announce,
      checkpoint, offset, bytes = unpack(ARGV)
    local room, replay, ends = key('room', id), key('replay', id), endedAt ~= ''
    local heldEpoch, heldHost, heldEnd, heldRecord =
      unpack(redis.call('HMGET', room, 'epoch', 'host', 'endedAt', 'record'))
    if heldEnd then return ends and epoch == heldEpoch and host == heldHost and 'written' or 'superseded' end
    if heldEpoch and (tonumber(epoch) < tonumber(heldEpoch) or (epoch == heldEpoch and host < heldHost)) then
      return 'superseded'
    end
    if tonumber(offset) > redis.call('STRLEN', replay) then return 'replay-gap' end

    if bytes ~= '' then redis.call('SETRANGE', replay, offset, bytes) end
    if record ~= heldRecord or not redis.call('ZSCORE', key('written'), id) then
      redis.call('HSET', room, 'record', record, 'epoch', epoch, 'host', host, 'code', code)
      redis.call('PERSIST', room)
      redis.call('SET', key('code', code), id)
      redis.call('ZADD', key('live'), 0, livePlace)
      redis.call('PUBLISH', channel, record)
    end

    if not ends then
      redis.call('ZADD', key('written'), now, id)
      if checkpoint ~= '' then
        local previous = redis.call('HGET', room, 'checkpoint')
        if previous then redis.call('HSET', room, 'previous', previous) end
        redis.call('HSET', room, 'checkpoint', checkpoint)
      end
      return 'written'
    end

    redis.call('HSET', room, 'endedAt', endedAt)
    redis.call('HDEL', room, 'checkpoint', 'previous')
    redis.call('ZREM', key('written'), id)
    redis.call('ZREM', key('live'), livePlace)
    redis.call('ZADD', key('ended'), 0, endedPlace)
    redis.call('ZADD', key('ended', kind), 0, endedPlace)
    if announce ~= '' then redis.call('ZADD', key('outbox'), now, id) end
    if redis.call('EXISTS', replay) == 1 then
      redis.call('ZADD', key('replays', kind), 0, endedPlace)
      redis.call('INCRBY', key('replay-bytes', kind), redis.call('STRLEN', replay))
    end
    return 'written'`,

  roomByCode: `
    local id = redis.call('GET', key('code', ARGV[1]))
    return id and recordOf(id)`,

  listRooms: `
    local list, from, limit = unpack(ARGV)
    local records = {}
    for _, place in ipairs(redis.call('ZRANGE', key(list), from, '-', 'BYLEX', 'REV', 'LIMIT', 0, limit)) do
      records[#records + 1] = recordOf(idAt(place)) or nil
    end
    return records`,

  silentRooms: `
    local records = {}
    for _, id in ipairs(redis.call('ZRANGE', key('written'), 0, now - ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[2])) do
      records[#records + 1] = recordOf(id) or nil
    end
    return records`,

  prune: `
    local oldestKept, maxRooms, maxReplayBytes = unpack(ARGV)
    local kinds = {'${KINDS.join("', '")}'}
    local function oldest(list) return redis.call('ZRANGE', list, 0, 0)[1] end
    local function rooms(kind) return redis.call('ZCARD', key('ended', kind)) end
    local function replayBytes(kind) return tonumber(redis.call('GET', key('replay-bytes', kind)) or 0) end
    local function kindBeyond(sizeOf, bound)
      local first, second = sizeOf(kinds[1]), sizeOf(kinds[2])
      return first + second > tonumber(bound) and kinds[first >= second and 1 or 2]
    end
    local function dropReplay(place, kind)
      if redis.call('ZREM', key('replays', kind), place) == 0 then return end
      redis.call('DECRBY', key('replay-bytes', kind), redis.call('STRLEN', key('replay', idAt(place))))
      redis.call('UNLINK', key('replay', idAt(place)))
    end
    local function dropRoom(place)
      local id = idAt(place)
      for _, kind in ipairs(kinds) do
        dropReplay(place, kind)
        redis.call('ZREM', key('ended', kind), place)
      end
      redis.call('DEL', key('code', redis.call('HGET', key('room', id), 'code') or ''), key('room', id))
      redis.call('ZREM', key('ended'), place)
      redis.call('ZREM', key('outbox'), id)
    end
    for _ = 1, ${PRUNE_BATCH} do
      local room = oldest(key('ended'))
      local tooMany, tooLarge = kindBeyond(rooms, maxRooms), kindBeyond(replayBytes, maxReplayBytes)
      if room and room < oldestKept then dropRoom(room)
      elseif tooMany then dropRoom(oldest(key('ended', tooMany)))
      elseif tooLarge then dropReplay(oldest(key('replays', tooLarge)), tooLarge)
      else return 0 end
    end
    return 1`,

  takeResults: `
    local records = {}
    for _, id in ipairs(redis.call('ZRANGE', key('outbox'), 0, now, 'BYSCORE', 'LIMIT', 0, ARGV[1])) do
      local age = now - (redis.call('HGET', key('room', id), 'endedAt') or 0)
      redis.call('ZADD', key('outbox'), now + math.max(ARGV[2], age / 4), id)
      records[#records + 1] = recordOf(id) or nil
    end
    return records`,

  compareAndSet: `
    local name, value, ttl, expected = unpack(ARGV)
    local held = redis.call('GET', key('value', name))
    if held ~= (expected or false) then return held end
    redis.call('SET', key('value', name), value)
    if ttl ~= '' then redis.call('PEXPIRE', key('value', name), ttl) end
    return value`,
};

export type ScriptName = keyof typeof BODIES;

/** As ioredis takes them. The suffix keeps them clear of its own methods. */
export const SCRIPTS = Object.fromEntries(
  Object.entries(BODIES).map(([name, body]) => [`${name}Script`, { lua: PRELUDE + body, numberOfKeys: 0 }]),
);
