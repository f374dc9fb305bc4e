/**
 * The rows of the report, by the name that picks them. `of` and `against` each name a trial and one of its
 * figures. A target bounds their ratio, or the figure itself in a row with nothing against it.
 */
export function measuresFor({ actions, approvals, calls }) {
  const [stored, open, late] = [actions, approvals, calls].map((count) => count.toLocaleString('en'));
  return {
    asks: [
      { name: 'asks/s, 64 connections : OPA', of: 'gate.rate', against: 'opa.rate', atLeast: 0.9 },
      { name: 'p99 ms, 64 connections : OPA', of: 'gate.p99Ms', against: 'opa.p99Ms', atMost: 1 },
      { name: 'asks/s, 64 connections : echo', of: 'gate.rate', against: 'echo.rate' },
    ],
    cycles: [
      { name: 'ask and consume cycles/s : asks', of: 'cycles.rate', against: 'gate.rate', atLeast: 0.45 },
    ],
    hot: [{ name: 'asks/s, one capped tool : spread', of: 'hot.rate', against: 'gate.rate', atLeast: 0.85 }],
    single: [
      { name: 'p50 ms, one connection : OPA', of: 'gateAlone.p50Ms', against: 'opaAlone.p50Ms', atMost: 4 },
      { name: 'p50 ms, one connection : echo', of: 'gateAlone.p50Ms', against: 'echoAlone.p50Ms' },
    ],
    postgres: [
      { name: 'PostgreSQL asks/s : SQLite', of: 'postgres.rate', against: 'gate.rate' },
      { name: 'PostgreSQL p99 ms : SQLite', of: 'postgres.p99Ms', against: 'gate.p99Ms' },
      { name: 'PostgreSQL cycles/s : SQLite', of: 'postgresCycles.rate', against: 'cycles.rate' },
      { name: 'PostgreSQL asks/s, one capped tool : SQLite', of: 'postgresHot.rate', against: 'hot.rate' },
      {
        name: 'PostgreSQL p50 ms, one connection : SQLite',
        of: 'postgresAlone.p50Ms',
        against: 'gateAlone.p50Ms',
      },
    ],
    filled: [
      { name: `asks/s, ${stored} stored : empty`, of: 'filled.rate', against: 'gate.rate', atLeast: 0.6 },
      {
        name: `start-up ms, ${stored} stored : empty`,
        of: 'filled.startUpMs',
        against: 'emptyStart.startUpMs',
        atMost: 1.5,
      },
    ],
    run: [
      {
        name: `ms, guarded call ${late} : call 10`,
        of: 'guardedRun.lateMs',
        against: 'guardedRun.earlyMs',
        atMost: 2,
      },
    ],
    scans: [
      {
        name: 'ms, slowest ask beside 4 MB results : one scan',
        of: 'scans.slowestMs',
        against: 'scans.scanMs',
        atMost: 0.1,
      },
    ],
    approvals: [{ name: `MB, ${open} open approvals`, of: 'approvals.mb', atMost: 300 }],
    memory: [
      {
        name: `MB over ${stored} decisions, late : early`,
        of: 'decisions.lateMb',
        against: 'decisions.earlyMb',
        atMost: 1.1,
      },
    ],
  };
}

export function trialsOf(rows) {
  return [
    ...new Set(rows.flatMap(({ of, against = of }) => [of, against].map((path) => path.split('.')[0]))),
  ];
}
