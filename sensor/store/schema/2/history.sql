-- Each change to frames that had closed: an import, an erasure, or a repair by late readings.
CREATE TABLE frame_changes (revision INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL, imported INTEGER NOT NULL) STRICT;

-- What a replay of imported history gives for the frames that have no published estimate.
CREATE TABLE replayed (
	target TEXT NOT NULL, time INTEGER NOT NULL,
	value REAL, lower REAL, upper REAL, exceedance REAL, spread REAL,
	quality TEXT NOT NULL, reason TEXT NOT NULL, model TEXT NOT NULL,
	PRIMARY KEY (target, time)) STRICT, WITHOUT ROWID;
