/** Marks a SQLite file as ours: "SLPT" in ASCII. */
export const APPLICATION_ID = 0x534c5054;

/** A store's `user_version` is how many of these it has had. Add to the end; never edit a released one. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE identity (
     key_fingerprint TEXT NOT NULL,
     receipt_id_prefix TEXT NOT NULL
   ) STRICT;

   -- Rows are appended in rowid order, so a random id scatters writes over its small index only.
   CREATE TABLE actions (
     id INTEGER PRIMARY KEY,
     action_id TEXT NOT NULL UNIQUE,
     state TEXT NOT NULL,
     tool TEXT NOT NULL,
     agent TEXT NOT NULL,
     run_key TEXT,
     asked_at_ms INTEGER NOT NULL,
     expires_at_ms INTEGER NOT NULL,
     body TEXT NOT NULL
   ) STRICT;
   CREATE INDEX open_actions ON actions (expires_at_ms) WHERE state = 'pending' OR state = 'allowed';
   CREATE INDEX pending_actions ON actions (id) WHERE state = 'pending';
   CREATE INDEX run_actions ON actions (run_key) WHERE run_key IS NOT NULL;

   CREATE TABLE counters (
     counter_group TEXT NOT NULL,
     name TEXT NOT NULL,
     count INTEGER NOT NULL,
     PRIMARY KEY (counter_group, name)
   ) STRICT, WITHOUT ROWID;

   CREATE TABLE records (
     shelf TEXT NOT NULL,
     key TEXT NOT NULL,
     value TEXT NOT NULL,
     expires_at_ms INTEGER,
     PRIMARY KEY (shelf, key)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX expiring_records ON records (expires_at_ms) WHERE expires_at_ms IS NOT NULL;

   -- For people and scripts that read the file. It always has one row, and a damaged record is a freeze.
   CREATE VIEW gate_freeze (frozen, reason, set_by, set_at) AS
     SELECT count(*), json_extract(max(sound), '$.reason'), json_extract(max(sound), '$.by'),
       strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(max(sound), '$.atMs') / 1000, 'unixepoch')
     FROM (SELECT iif(json_valid(value), value, NULL) AS sound FROM records WHERE shelf = 'freeze' AND key = 'gate');

   -- The position is computed from chain and sequence, so the table needs no index.
   CREATE TABLE receipts (
     position INTEGER PRIMARY KEY,
     chain INTEGER NOT NULL,
     sequence INTEGER NOT NULL,
     at_ms INTEGER NOT NULL,
     body TEXT NOT NULL,
     hash TEXT NOT NULL,
     signature TEXT NOT NULL
   ) STRICT;`,
  // Format 2 also has other snapshots and totals, which a gate of format 1 would misread.
  'CREATE INDEX IF NOT EXISTS dated_receipts ON receipts (chain, at_ms)',
];
