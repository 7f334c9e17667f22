CREATE TABLE inputs (place INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE frames (time INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- Each row holds one commit's readings, until the frame of the newest has closed.
CREATE TABLE readings (seq INTEGER PRIMARY KEY, newest INTEGER NOT NULL, data BLOB NOT NULL) STRICT;

CREATE TABLE labs (
	seq INTEGER PRIMARY KEY, target TEXT NOT NULL, id TEXT NOT NULL,
	sampled_from INTEGER NOT NULL, sampled_at INTEGER NOT NULL, reported_at INTEGER NOT NULL,
	value REAL NOT NULL, bound TEXT NOT NULL, action TEXT NOT NULL,
	UNIQUE (target, sampled_at, reported_at, id, sampled_from, value, bound, action)) STRICT;

CREATE TABLE estimates (
	seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, target TEXT NOT NULL,
	value REAL, lower REAL, upper REAL, exceedance REAL, spread REAL,
	quality TEXT NOT NULL, reason TEXT NOT NULL, model TEXT NOT NULL,
	UNIQUE (time, target)) STRICT;

-- Each hour's lowest, highest and first bad estimate, so that years can be drawn at once.
CREATE TABLE hours (
	hour INTEGER NOT NULL, target TEXT NOT NULL, estimates INTEGER NOT NULL,
	low REAL, low_seq INTEGER, high REAL, high_seq INTEGER, bad_seq INTEGER,
	PRIMARY KEY (hour, target)) STRICT, WITHOUT ROWID;
CREATE TRIGGER summarise AFTER INSERT ON estimates BEGIN
	INSERT INTO hours VALUES (new.time / 3600000000000, new.target, 1,
		new.value, new.seq, new.value, new.seq, iif(new.value IS NULL, new.seq, NULL))
	ON CONFLICT DO UPDATE SET estimates = estimates + 1,
		low_seq = iif(low IS NULL OR excluded.low < low, excluded.low_seq, low_seq),
		low = iif(low IS NULL OR excluded.low < low, excluded.low, low),
		high_seq = iif(high IS NULL OR excluded.high > high, excluded.high_seq, high_seq),
		high = iif(high IS NULL OR excluded.high > high, excluded.high, high),
		bad_seq = coalesce(bad_seq, excluded.bad_seq);
END;

CREATE TABLE fits (seq INTEGER PRIMARY KEY, target TEXT NOT NULL, id TEXT NOT NULL, outcome TEXT NOT NULL, record TEXT NOT NULL) STRICT;
CREATE TABLE models (
	target TEXT NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
	PRIMARY KEY (id, target, part)) STRICT;
CREATE TABLE pins (target TEXT PRIMARY KEY, id TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE alarms (seq INTEGER PRIMARY KEY, since INTEGER NOT NULL, name TEXT NOT NULL, target TEXT NOT NULL, active INTEGER NOT NULL, message TEXT NOT NULL) STRICT;
CREATE TABLE dead_letters (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, line TEXT NOT NULL, reason TEXT NOT NULL) STRICT;
CREATE TABLE changes (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, origin TEXT NOT NULL, what TEXT NOT NULL) STRICT;

CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE states (name TEXT PRIMARY KEY, data BLOB NOT NULL) STRICT;
