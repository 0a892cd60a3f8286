-- For wrk with one thread: asks for random users' recommendations on a fixed schedule. Arguments: USERS_FILE RATE.
local ffi = require("ffi")
ffi.cdef("typedef struct { long seconds, nanoseconds; } moment; int clock_gettime(int clock, moment *now);")

local MONOTONIC = 1
local moment = ffi.new("moment")
local requests, spacing, due = {}, nil, nil

local function milliseconds()
  ffi.C.clock_gettime(MONOTONIC, moment)
  return tonumber(moment.seconds) * 1e3 + tonumber(moment.nanoseconds) / 1e6
end

function init(arguments)
  for user in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", "/v1/users/" .. user .. "/recommendations")
  end
  spacing = 1000 / tonumber(arguments[2])
end

-- A slow answer does not move the schedule, so it does not lighten the load.
function delay()
  local now = milliseconds()
  due = (due or now) + spacing
  return math.max(0, math.floor(due - now))
end

function request()
  return requests[math.random(#requests)]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("requests  %.0f/s, p50 %.2f ms, p99 %.2f ms (target: under 10), max %.1f ms, %d failed",
    summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    latency.max / 1e3, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
