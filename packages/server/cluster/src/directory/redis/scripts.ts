// Whatever must happen whole is a script. Times are Redis's own, so hosts' clocks need not agree. Under `roomkeep:`:
//
//   version            of this layout
//   generation, born   the replication id of the server that holds these keys, and since when
//   hosts, leases      each host's JSON (hash), and when its lease lapses (sorted set)
//   host-news          when each host last came, changed more than its load, or went (sorted set): see leases.ts
//   log:HOST           its latest entries of frames (list): see log-entry.ts
//   taken:HOST         rooms that were taken from it since its last entry (list)
//   room:ID            record, stage, epoch, host, frames, and two checkpoints (hash). `checkpoint` and `previous` are
//                      written in turn, so that neither is ever copied: `previous` is the newer while `swapped` is 1
//   code:CODE          the id of the room that has it
//   replay:ID          the replay's bytes; `replay-bytes:ACCOUNT` are their totals
//   LIST, QUEUE        places by text, and ids by time (sorted sets): see indexes.ts
//   value:KEY          compare-and-set values
//   map:MAP            fields (hash), and in `expiry:MAP` when each is forgotten (sorted set)
//   ratings:TABLE      each person's row (hash), and in `ranking:TABLE` their order (sorted set): see ratings.ts
import {
  HOST_NEWS_KEPT_MS,
  LEASE_MS,
  LOADS_PER_READ,
  MAX_RATED_PEOPLE,
  TAKEOVERS_OF_SILENT_HOST,
} from '../../limits.js';
import { STORE_VERSION } from '../store.js';

export const PREFIX = 'roomkeep:';

const PRELUDE = `
  local function key(name, id) return '${PREFIX}' .. name .. (id and ':' .. id or '') end
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)

  -- A Redis at its maxmemory refuses a script's first write if that takes memory, and none after it.
  local function evenIfFull() redis.call('DEL', key('nothing')) end

  -- The id changes when Redis restarts and when a replica is promoted: whenever writes may have been lost.
  local function generation()
    local id = string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
    if redis.call('GET', key('generation')) ~= id then
      evenIfFull()
      redis.call('MSET', key('generation'), id, key('born'), now)
    end
    return id
  end

  local function announceHost(id)
    redis.call('ZREMRANGEBYSCORE', key('host-news'), 0, now - ${HOST_NEWS_KEPT_MS} - 1)
    redis.call('ZADD', key('host-news'), now, id)
  end

  local function rowOf(id)
    local record, stage = unpack(redis.call('HMGET', key('room', id), 'record', 'stage'))
    if not record then return nil end
    -- Version 1 stored no stage.
    stage = stage or (redis.call('ZSCORE', key('outbox'), id) and 'undelivered' or 'listed')
    local replayBytes = redis.call('STRLEN', key('replay', id))
    return {record, stage, replayBytes, redis.sha1hex(record) .. stage .. replayBytes, id}
  end

  local function replayAccountOf(list) return list and string.match(list, '^replays:(.*)') end

  local function countReplayBytes(account, growth)
    -- Version 1 did not count the replays of running matches.
    local total = key('replay-bytes', account)
    if growth ~= 0 and redis.call('INCRBY', total, growth) < 0 then redis.call('SET', total, 0) end
  end

  -- Moves frames from a host's log to their rooms: to the one with that id, or to all that the host still owns.
  local function keepLoggedFrames(host, only)
    local found = {}
    for _, entry in ipairs(redis.call('LRANGE', key('log', host), 0, -1)) do
      local at = 1
      -- A damaged entry gives the rooms before the damage.
      while at <= #entry and at + string.byte(entry, at) + 4 <= #entry do
        local room, length, start = struct.unpack('<Bc0I4', entry, at)
        at = start + length
        if at > #entry + 1 then break end
        if not only or string.sub(room, 1, #only + 1) == only .. ':' then
          found[room] = found[room] or {}
          table.insert(found[room], string.sub(entry, start, at - 1))
        end
      end
    end
    for room, parts in pairs(found) do
      local id, epoch = string.match(room, '^(.*):(%d+)$')
      local held = redis.call('HMGET', key('room', id), 'epoch', 'host', 'frames')
      if held[1] == epoch and held[2] == host then
        redis.call('HSET', key('room', id), 'frames', (held[3] or '') .. table.concat(parts))
      end
    end
  end
`;

const BODIES = {
  renewLease: `
    local id, lease, announce = unpack(ARGV)
    local wasLive = tonumber(redis.call('ZSCORE', key('leases'), id) or 0) > now
    evenIfFull()
    redis.call('HSET', key('hosts'), id, lease)
    redis.call('ZADD', key('leases'), now + ${LEASE_MS}, id)
    if announce == '1' or not wasLive then announceHost(id) end
    return {wasLive and 1 or 0, generation()}`,

  leases: `
    local current, since = generation(), tonumber(ARGV[2])
    local whole = current ~= ARGV[1] or since > now or since < now - ${HOST_NEWS_KEPT_MS}
    local sources = whole and {redis.call('HKEYS', key('hosts'))} or {
      redis.call('ZRANGE', key('host-news'), since, '+inf', 'BYSCORE'),
      redis.call('ZRANGE', key('leases'), since, now, 'BYSCORE'),
      redis.call('HRANDFIELD', key('hosts'), ${LOADS_PER_READ})}
    local ids, hosts = {}, {}
    for _, source in ipairs(sources) do for _, id in ipairs(source) do ids[#ids + 1] = id end end
    if #ids > 0 then
      local leases = redis.call('HMGET', key('hosts'), unpack(ids))
      local lapses = redis.call('ZMSCORE', key('leases'), unpack(ids))
      for i, id in ipairs(ids) do hosts[i] = leases[i] and {id, leases[i], tonumber(lapses[i] or 0)} or {id} end
    end
    return {current, now, whole and 1 or 0, redis.call('HLEN', key('hosts')), hosts}`,

  removeHost: `
    local id = ARGV[1]
    redis.call('ZREM', key('leases'), id)
    redis.call('HDEL', key('hosts'), id)
    announceHost(id)
    keepLoggedFrames(id)
    redis.call('DEL', key('log', id), key('taken', id))`,

  generationMs: `
    generation()
    return now - redis.call('GET', key('born'))`,

  read: `return rowOf(ARGV[1])`,

  readByCode: `
    local id = redis.call('GET', key('code', ARGV[1]))
    return id and rowOf(id)`,

  commit: `
    local plan, record, checkpoint, bytes = cjson.decode(ARGV[1]), unpack(ARGV, 2)
    local id = plan.id
    local room, replay, code = key('room', id), key('replay', id), key('code', plan.code)
    local before = rowOf(id) or {}
    if before[4] ~= plan.stamp then return 'conflict' end
    local holder = redis.call('GET', code)
    local mayTakeCode = not holder or holder == id or holder == plan.follows
    if (plan.codeUse == 'reserve' or plan.codeUse == 'require') and not mayTakeCode then return 'code-taken' end

    if plan.evenIfFull then evenIfFull() end
    if plan.stage and (record ~= '' or plan.stage ~= before[2]) then redis.call('HSET', room, 'stage', plan.stage) end
    if plan.oldHost then
      -- Reading a log takes milliseconds, so that of a host which has stopped writing is read once for all its rooms.
      if redis.call('LLEN', key('taken', plan.oldHost)) >= ${TAKEOVERS_OF_SILENT_HOST} then
        keepLoggedFrames(plan.oldHost)
        redis.call('DEL', key('log', plan.oldHost))
      else
        keepLoggedFrames(plan.oldHost, id)
      end
      if plan.oldHost ~= plan.host and redis.call('HEXISTS', key('hosts'), plan.oldHost) == 1 then
        redis.call('RPUSH', key('taken', plan.oldHost), id)
      end
    end
    if record ~= '' then
      redis.call('HSET', room, 'record', record, 'epoch', plan.epoch, 'host', plan.host)
      if plan.stage ~= 'claimed' then redis.call('PUBLISH', plan.channel, record) end
    end
    local takesCode = plan.codeUse == 'take' or plan.codeUse == 'require'
    if (plan.codeUse == 'reserve' and not holder) or (takesCode and mayTakeCode and holder ~= id) then
      redis.call('SET', code, id)
    end
    if bytes ~= '' then redis.call('SETRANGE', replay, plan.offset, bytes) end
    if checkpoint ~= '' then
      if plan.dropsPrevious then redis.call('HDEL', room, 'checkpoint', 'previous') end
      local swap = redis.call('HGET', room, 'swapped') ~= '1' and redis.call('HEXISTS', room, 'checkpoint') == 1
      redis.call('HSET', room, swap and 'previous' or 'checkpoint', checkpoint, 'swapped', swap and '1' or '0')
      redis.call('HDEL', room, 'frames')
    end
    if plan.ends then
      redis.call('HDEL', room, 'checkpoint', 'previous', 'swapped', 'frames', 'epoch', 'host')
      -- A string that has grown holds up to twice its length, and its copy does not.
      if redis.call('COPY', replay, key('copy'), 'REPLACE') == 1 then redis.call('RENAME', key('copy'), replay) end
    end
    local function addedTo(held, change)
      local row = cjson.decode(held or '{"version":${STORE_VERSION},"skill":0,"certainty":0,"matches":0}')
      assert(row.version == ${STORE_VERSION})
      for _, total in ipairs({'skill', 'certainty', 'matches'}) do
        assert(type(row[total]) == 'number')
        row[total] = row[total] + change[total]
      end
      row.name = change.name
      return cjson.encode(row), row.skill
    end
    for person, change in pairs(plan.ratings and plan.ratings.rows or {}) do
      local rows = key('ratings', plan.ratings.table)
      local held = redis.call('HGET', rows, person)
      -- A row that cannot be read stays as it is. An error here would leave the end half written.
      local isReadable, row, skill = pcall(addedTo, held, change)
      if isReadable and (held or redis.call('HLEN', rows) < ${MAX_RATED_PEOPLE}) then
        redis.call('HSET', rows, person, row)
        redis.call('ZADD', key('ranking', plan.ratings.table), skill, person)
      end
    end
    if plan.dropReplay then redis.call('DEL', replay) end
    if not plan.stage then
      redis.call('DEL', room)
      if holder == id then redis.call('DEL', code) end
    end

    for _, entry in ipairs(plan.leaves) do
      -- If unlist has taken a replay off its list, it has taken its bytes off the total too.
      local account = replayAccountOf(entry.list)
      if account and not redis.call('ZSCORE', key(entry.list), entry.place) then plan.replayGrowth[account] = 0 end
    end
    for _, entry in ipairs(plan.leaves) do redis.call('ZREM', key(entry.list or entry.queue), entry.place or id) end
    for _, entry in ipairs(plan.enters) do
      local score = entry.queue and math.max(now, entry.notBeforeMs or 0) or 0
      redis.call('ZADD', key(entry.list or entry.queue), score, entry.place or id)
    end
    for account, growth in pairs(plan.replayGrowth) do countReplayBytes(account, growth) end
    if not plan.stage then return {''} end
    local digest = record ~= '' and redis.sha1hex(record) or string.sub(plan.stamp, 1, 40)
    return {digest .. plan.stage .. redis.call('STRLEN', replay)}`,

  list: `
    local list, from, limit = unpack(ARGV)
    local places, rows = redis.call('ZRANGE', key(list), from, '-', 'BYLEX', 'REV', 'LIMIT', 0, limit), {}
    for _, place in ipairs(places) do rows[#rows + 1] = rowOf(string.match(place, '^%d+%-(.*)')) end
    return {places, rows}`,

  unlist: `
    local list, place, id = unpack(ARGV)
    local account = replayAccountOf(list)
    if redis.call('ZREM', key(list), place) == 1 and account then
      countReplayBytes(account, -redis.call('STRLEN', key('replay', id)))
    end`,

  scanRooms: `
    local prefix, rows = key('room', ''), {}
    local cursor, names = unpack(redis.call('SCAN', ARGV[1], 'MATCH', prefix .. '*', 'COUNT', ARGV[2]))
    for _, name in ipairs(names) do rows[#rows + 1] = rowOf(string.sub(name, #prefix + 1)) end
    return {cursor, rows}`,

  due: `
    local queue, forMs, offset, limit, holdMs, order = key(ARGV[1]), unpack(ARGV, 2)
    local range = order == 'REV' and {now - forMs, 0, 'BYSCORE', 'REV'} or {0, now - forMs, 'BYSCORE'}
    for _, word in ipairs({'LIMIT', offset, limit, 'WITHSCORES'}) do table.insert(range, word) end
    local found, rows = redis.call('ZRANGE', queue, unpack(range)), {}
    for i = 1, #found, 2 do
      local row = rowOf(found[i])
      if row then table.insert(rows, {row, found[i + 1]}) end
      if holdMs ~= '' then
        evenIfFull()
        redis.call('ZADD', queue, now + holdMs, found[i])
      end
    end
    return {#found / 2, rows}`,

  usage: `
    local usage = {lists = {}, replayBytes = {}, undelivered = redis.call('ZCARD', key('outbox'))}
    for _, list in ipairs(ARGV) do
      usage.lists[list] = {count = redis.call('ZCARD', key(list)), oldest = redis.call('ZRANGE', key(list), 0, 0)[1]}
    end
    for _, account in ipairs({'abandoned', 'concluded', 'running'}) do
      usage.replayBytes[account] = tonumber(redis.call('GET', key('replay-bytes', account)) or 0)
    end
    local info = redis.call('INFO', 'memory')
    local used, max = string.match(info, 'used_memory:(%d+)'), string.match(info, 'maxmemory:(%d+)')
    if max and max ~= '0' then usage.memory = {usedBytes = tonumber(used), maxBytes = tonumber(max)} end
    return cjson.encode(usage)`,

  appendToLog: `
    local host, expectedGeneration, entry, keepEntries = unpack(ARGV)
    if generation() ~= expectedGeneration or redis.call('HEXISTS', key('hosts'), host) == 0 then return nil end
    redis.call('RPUSH', key('log', host), entry)
    redis.call('LTRIM', key('log', host), -keepEntries, -1)
    local taken = redis.call('LRANGE', key('taken', host), 0, -1)
    if #taken > 0 then redis.call('DEL', key('taken', host)) end
    return taken`,

  setField: `
    local map, field, ttl, value = unpack(ARGV)
    local fields, expiry = key('map', map), key('expiry', map)
    if not value then
      redis.call('HDEL', fields, field)
      return redis.call('ZREM', expiry, field)
    end
    redis.call('HSET', fields, field, value)
    redis.call('ZADD', expiry, now + ttl, field)
    redis.call('PEXPIRE', fields, ttl)
    return redis.call('PEXPIRE', expiry, ttl)`,

  fields: `
    local fields, expiry = key('map', ARGV[1]), key('expiry', ARGV[1])
    for _, field in ipairs(redis.call('ZRANGE', expiry, 0, now, 'BYSCORE')) do redis.call('HDEL', fields, field) end
    redis.call('ZREMRANGEBYSCORE', expiry, 0, now)
    return redis.call('HVALS', fields)`,

  bestRated: `
    local name, first, last = unpack(ARGV)
    local people = redis.call('ZRANGE', key('ranking', name), first, last, 'REV')
    return #people > 0 and redis.call('HMGET', key('ratings', name), unpack(people)) or {}`,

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
