-- Times are milliseconds since 1970.

CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL, -- the id of the first of the edits that were made together
    cluster_uid TEXT,
    cluster_address TEXT NOT NULL,
    context TEXT NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    uid TEXT NOT NULL,
    old_min INTEGER, -- NULL is an absent field
    old_max INTEGER,
    new_min INTEGER,
    new_max INTEGER,
    undoes INTEGER REFERENCES edits (id),
    applied INTEGER, -- NULL from just before the edit is sent until its fate is known
    revision INTEGER
) STRICT;

CREATE TABLE clusters (id INTEGER PRIMARY KEY, uid TEXT UNIQUE) STRICT;

-- The cluster last reached by each digest of server URL, CA and context name.
CREATE TABLE addresses (address TEXT PRIMARY KEY, cluster INTEGER NOT NULL) STRICT;

-- By name and not by UID, so that an autoscaler that is made again keeps its line.
CREATE TABLE series (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL DEFAULT '',
    UNIQUE (cluster, namespace, name, kind)
) STRICT;

-- When someone was watching: a kind in one namespace or (NULL) all, or else one series.
CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster INTEGER NOT NULL,
    kind TEXT,
    namespace TEXT,
    series INTEGER,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL
) STRICT;
CREATE INDEX watch_ends ON watches (cluster, until);

-- Tracks: 0 requested, 1 ready, 2 min and max (NULL for no limit), 3 state (NULL once it is gone).
CREATE TABLE changes (
    series INTEGER NOT NULL,
    track INTEGER NOT NULL,
    time INTEGER NOT NULL,
    revision INTEGER,
    a INTEGER,
    b INTEGER,
    PRIMARY KEY (series, track, time)
) STRICT, WITHOUT ROWID;
CREATE INDEX moves ON changes (time) WHERE track IN (0, 2);

-- Values are in thousandths. Units: 0 percent, 1 decimal, 2 binary.
CREATE TABLE loads (
    series INTEGER NOT NULL,
    time INTEGER NOT NULL,
    demand INTEGER,
    metric TEXT,
    unit INTEGER,
    current INTEGER,
    target INTEGER,
    PRIMARY KEY (series, time)
) STRICT, WITHOUT ROWID;

-- The cluster's own SuccessfulRescale events.
CREATE TABLE rescales (
    series INTEGER NOT NULL,
    time INTEGER NOT NULL,
    size INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (series, time, size)
) STRICT, WITHOUT ROWID;
CREATE INDEX rescale_times ON rescales (time);
