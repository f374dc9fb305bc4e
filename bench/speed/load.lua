-- The load for wrk, on one thread. Its arguments: a seed, `asks` or `cycles`, and the templates of the bodies.
local random, format, find, match = math.random, string.format, string.find, string.match
local templates, permits = {}, {}
local sent, firstN = 0, 0
local consumes, headers, askHead

-- Global, so that `done` can read them.
allowed, consumed, wrong, firstWrong = 0, 0, 0, ""

function init(args)
  math.randomseed(tonumber(args[1]))
  firstN = random(2 ^ 30) * 2 ^ 22
  consumes = args[2] == "cycles"
  for index = 3, #args do
    templates[index - 2] = args[index]:gsub("%%", "%%%%"):gsub("<id>", "%%s"):gsub("<n>", "%%.0f")
  end
  headers = " HTTP/1.1\r\n"
  for name, value in pairs(wrk.headers) do headers = headers .. name .. ": " .. value .. "\r\n" end
  headers = headers .. "Content-Length: "
  askHead = "POST " .. wrk.path .. headers
end

local function word() return random(0, 2 ^ 31 - 1) end

function request()
  local permit = table.remove(permits)
  if permit then return permit end
  sent = sent + 1
  local id = format("%08x%08x%08x%08x", word(), word(), word(), word())
  local body = format(templates[sent % #templates + 1], id, firstN + sent)
  return askHead .. #body .. "\r\n\r\n" .. body
end

-- wrk keeps no state for a connection, so whichever is free next spends the permit.
local function queueConsume(answer)
  local body = "{" .. match(answer, '"binding_hash":"[^"]+"') .. "}"
  permits[#permits + 1] = "POST " .. match(answer, '"consume":"([^"]+)"') .. headers .. #body .. "\r\n\r\n" .. body
end

function response(status, _, body)
  if status ~= 200 or not find(body, '"decision":"allow"', 1, true) then
    wrong = wrong + 1
    if wrong == 1 then firstWrong = status .. " " .. body end
  elseif consumes and find(body, '"permit":"execute"', 1, true) then
    consumed = consumed + 1
  else
    allowed = allowed + 1
    if consumes then queueConsume(body) end
  end
end

local worker
function setup(thread) worker = thread end

function done(summary, latency)
  local errors = summary.errors
  print(format(
    'outcome {"seconds":%f,"allowed":%d,"consumed":%d,"wrong":%d,"broken":%d,"p50Ms":%f,"p99Ms":%f,"slowestMs":%f}',
    summary.duration / 1e6, worker:get("allowed"), worker:get("consumed"), worker:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000, latency.max / 1000))
  print(worker:get("firstWrong"))
end
