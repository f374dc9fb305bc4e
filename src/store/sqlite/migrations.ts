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
     asked_at_ms INTEGER NOT NULL,
     expires_at_ms INTEGER NOT NULL,
     body TEXT NOT NULL
   ) STRICT;
   CREATE INDEX open_actions ON actions (expires_at_ms) WHERE state = 'pending' OR state = 'allowed';
   CREATE INDEX pending_actions ON actions (asked_at_ms) WHERE state = 'pending';

   CREATE TABLE records (
     shelf TEXT NOT NULL,
     key TEXT NOT NULL,
     value TEXT NOT NULL,
     expires_at_ms INTEGER,
     PRIMARY KEY (shelf, key)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX expiring_records ON records (expires_at_ms) WHERE expires_at_ms IS NOT NULL;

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
];
